"""The first middleware: it answers `/healthz` and `/metrics` for any host, and refuses strange hosts."""

from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port, validate_host
from django.utils.crypto import constant_time_compare

from cms.api.json_http import problem_response
from cms.core.errors import CredentialRefused, Invalid, NotFound
from cms.project.serving.database_restarts import database_unavailable_response
from cms.wording import quoted

Handler = Callable[[HttpRequest], HttpResponse]


def health_check_middleware(get_response: Handler) -> Handler:
    @lru_cache(maxsize=64)
    def is_ours(host: str) -> bool:
        return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)

    def middleware(request: HttpRequest) -> HttpResponse:
        if probe := PROBES.get(request.path_info):
            return probe(request)
        host = request.META.get("HTTP_HOST")
        if host is None or is_ours(host):
            return get_response(request)
        advice = "An operator can set REMIT_PUBLIC_URL, or add it to REMIT_ALLOWED_HOSTS."
        return problem_response(
            Invalid.at("", f"This server does not answer to the host {quoted(host)}. {advice}")
        )

    return middleware


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return database_unavailable_response(request)
    return JsonResponse({"status": "ok"}, headers={"Cache-Control": "no-store"})


def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.REMIT_METRICS_TOKEN):
        return problem_response(NotFound("Metrics are off. Set REMIT_METRICS_TOKEN to turn them on."))
    if not constant_time_compare(request.META.get("HTTP_AUTHORIZATION", ""), f"Bearer {token}"):
        problem = CredentialRefused("Send the value of REMIT_METRICS_TOKEN as `Authorization: Bearer TOKEN`.")
        return problem_response(problem)
    from cms.project.serving.metrics import render_metrics

    return HttpResponse(render_metrics(), content_type="text/plain; version=0.0.4; charset=utf-8")


PROBES: dict[str, Handler] = {
    "/healthz": health,
    "/healthz/": health,
    "/metrics": metrics,
    "/metrics/": metrics,
}
