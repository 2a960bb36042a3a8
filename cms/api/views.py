"""The base of every route. A request is authenticated, admitted as a call, permitted, checked and then run."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import urlencode
from rest_framework.generics import GenericAPIView

from cms.api.routes import CLOSED_ROUTE, Route, route_of
from cms.api.wire import as_problem, json_response, problem_response, read_json
from cms.core.actor import Actor
from cms.core.errors import Invalid, MethodNotAllowed, NotFound
from cms.core.idempotency import Deed, perform
from cms.core.models import Identified
from cms.core.paging import Page
from cms.core.shapes import parse
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, open_site, open_type
from cms.wording import listed, quoted

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class ApiView(GenericAPIView[Any]):
    """Handlers take no arguments. They use `actor`, `kwargs`, `query` and `body`, and answer with a method below."""

    actor: Actor
    route: Route
    # The route's `query` model, filled in.
    query: Any
    dry_run = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.kwargs = kwargs
        self.request = self.initialize_request(request, *args, **kwargs)
        try:
            self.actor = self.request.user  # type: ignore[assignment]
            route = route_of(self, request.method)
            tool = (route and (route.tool or route.review)) or CLOSED_ROUTE
            with self.actor.call(tool) if self.actor else nullcontext():
                return self._run(route)
        except Exception as error:
            if problem := as_problem(error):
                return problem_response(problem)
            raise

    def _run(self, route: Route | None) -> HttpResponseBase:
        if route is None:
            if not self.actor:
                self.check_permissions(self.request)
            raise self.no_route()
        self.route = route
        self._check_address(self.request._request)
        self.check_permissions(self.request)
        self.check_subject()
        self.query = parse(route.query, self._parameters(self.request._request), from_text=True)
        method = (self.request.method or "").lower()
        response: HttpResponseBase = getattr(self, "get" if method == "head" else method)()
        return response

    def check_subject(self) -> None:
        """Finds and permits what the address names, before anything is validated."""

    def no_route(self) -> Exception:
        allowed = [name.upper() for name in self.http_method_names if route_of(self, name)]
        return MethodNotAllowed(f"This route takes {listed(allowed)}.", allowed=allowed)

    @cached_property
    def json(self) -> Any:
        return read_json(self.request._request)

    @cached_property
    def body(self) -> Any:
        """The route's `body` model, filled in."""
        assert self.route.body is not None
        return parse(self.route.body, self.json)

    def answer(self, document: Any) -> HttpResponse:
        return json_response(document)

    def page(self, page: Page, **about: Any) -> HttpResponse:
        def link(cursor: str) -> str:
            parameters = self.request.query_params.dict() | {"cursor": cursor}
            return self.request.build_absolute_uri(f"?{urlencode(parameters)}")

        return json_response(page.document(link) | about)

    def write(self, deed: Deed[Any], *, identity: Any = None) -> HttpResponse:
        """Every write answers through here. `identity` stands in for a body that is not JSON."""
        if identity is None and self.route.body is None and self.json != {}:
            raise Invalid.at("", "This route takes no body.")
        key = self.request.META.get("HTTP_IDEMPOTENCY_KEY")
        request = [
            self.request.method,
            self.request.path.rstrip("/"),
            self.query.model_dump(),
            identity or self.json,
        ]
        done = perform(self.actor, deed, dry_run=self.dry_run, key=key, request=request)
        response = json_response(done.document, 200 if self.dry_run else self.route.status)
        if done.replayed:
            response["Idempotent-Replayed"] = "true"
        return response

    def issue(self, action: Callable[[], tuple[Identified, str]], show: Callable[[str], Any]) -> HttpResponse:
        """A write that makes a token. A replay has none to show, and a dry run's would never work."""
        issued: dict[str, str | None] = {"token": None}

        def run() -> str:
            holder, token = action()
            issued["token"] = None if self.dry_run else token
            return holder.id

        return self.write(Deed(run, lambda holder_id: show(holder_id) | issued))

    def _check_address(self, request: HttpRequest) -> None:
        if "\x00" in request.path:
            raise Invalid.at("", "An address may not hold the NUL character.")

    def _parameters(self, request: HttpRequest) -> dict[str, str]:
        parameters = {}
        for name, values in request.GET.lists() if request.META.get("QUERY_STRING") else ():
            if len(values) > 1:
                raise Invalid.at(name[:200], f"The parameter {quoted(name)} is given more than once.")
            if "\x00" in name + values[0]:
                raise Invalid.at("", "A parameter may not hold the NUL character.")
            parameters[name] = values[0]
        if request.method not in ("GET", "HEAD") and "dry_run" in parameters:
            flag = _FLAGS.get(parameters.pop("dry_run").lower())
            if flag is None:
                raise Invalid.at("dry_run", "Expected `true` or `false`.")
            self.dry_run = flag
        return parameters


class SiteView(ApiView):
    """A route under `/sites/{site}`."""

    @cached_property
    def site(self) -> SiteSchema:
        return open_site(self.actor, self.kwargs["site"])

    @cached_property
    def content_type(self) -> Definition:
        return open_type(self.actor, self.site, self.kwargs["type"], self.route.operation)


class NoSuchRoute(ApiView):
    schema = None

    def no_route(self) -> Exception:
        return NotFound(f"There is no route {quoted(self.request.path)}. `/api/v1/docs` lists them.")
