"""The OpenAPI document, made by drf-spectacular from what each route declares."""

import re
from collections.abc import Iterator
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, ResolvedComponent
from pydantic import BaseModel

from cms.api.operation_names import operation_name
from cms.api.routes import Route, get_route
from cms.permissions.resources import Action

_TEXT = {"type": "string"}
_COMPONENTS = "#/components/schemas/"


class ProblemDocument(BaseModel, extra="allow"):
    """RFC 9457. Each `code` adds members of its own, such as `errors`, or `part`, `refused` and `allowed`."""

    type: str
    status: int
    code: str
    title: str
    detail: str


class RouteSchema(AutoSchema):
    def get_operation(
        self, path: str, path_regex: str, path_prefix: str, method: str, registry: ComponentRegistry
    ) -> dict[str, Any] | None:
        route = get_route(self.view, method)
        if route is None:
            return None
        self.registry = registry
        problem = {"application/problem+json": {"schema": self._reference(ProblemDocument)}}
        operation = {
            "operationId": operation_name(path, method.upper(), route),
            "summary": route.summary,
            "description": _who_may_call(route),
            "tags": [_tag(self.view)],
            "security": [{"bearer": []}, *([{}] if route.public else [])],
            "parameters": list(_parameters(path, method, route)),
            "responses": self._successes(method, route)
            | {"default": {"description": "A problem", "content": problem}},
        }
        if route.body:
            required = bool(route.body.model_json_schema().get("required"))
            operation["requestBody"] = {
                "required": required,
                "content": {route.takes: {"schema": self._reference(route.body)}},
            }
        return operation | ({"x-tool": route.tool} if route.tool else {})

    def _successes(self, method: str, route: Route) -> dict[str, Any]:
        def response(description: str, schema: dict[str, Any]) -> dict[str, Any]:
            # Generators do not take `*/*` for a file.
            media_types = ["application/octet-stream", "*/*"] if route.gives == "*/*" else [route.gives]
            return {"description": description, "content": {each: {"schema": schema} for each in media_types}}

        real = self._answer(route)
        if method.upper() == "GET" or route.answer is None:
            return dict.fromkeys(("200", str(route.status)), response("Success", real))
        dry = self._dry_run_reference(route.answer)
        if route.status == 200:
            return {"200": response("Success, or a dry run", {"anyOf": [real, dry]})}
        return {"200": response("A dry run", dry), str(route.status): response("Success", real)}

    def _dry_run_reference(self, model: type[BaseModel]) -> dict[str, str]:
        """What `run_deed` makes of an answer: it has `dry_run`, and the id of whatever is new is null."""
        schema = model.model_json_schema(ref_template=_COMPONENTS + "{model}")
        named = schema.pop("$defs", {})

        def with_null_ids(part: Any) -> Any:
            if isinstance(part, list):
                return [with_null_ids(each) for each in part]
            if not isinstance(part, dict):
                return part
            if "$ref" in part:
                inner = named[part["$ref"].removeprefix(_COMPONENTS)]
                changed = with_null_ids(inner)
                return (
                    part if changed == inner else part | self._register(changed, f"{inner['title']}InDryRun")
                )
            part = {key: with_null_ids(each) for key, each in part.items()}
            for name, member in part.get("properties", {}).items():
                if (name == "id" or name.endswith("_id")) and member.get("type") == "string":
                    member["type"] = ["string", "null"]
            return part

        dry = with_null_ids(schema)
        dry["properties"]["dry_run"] = {"type": "boolean", "const": True}
        dry["required"] = sorted({*dry.get("required", ()), "dry_run"})
        return self._register(dry, f"DryRun{schema['title']}")

    def _answer(self, route: Route) -> dict[str, Any]:
        if not route.gives.endswith("json"):
            return {"type": "string", "format": "binary"}
        one = self._reference(route.answer) if route.answer else {"type": "object"}
        if not route.page:
            return one
        members = {"results": {"type": "array", "items": one}, "next": {"type": ["string", "null"]}}
        cursor = _TEXT | {"description": "Send it as `cursor` for the next page. The last page has none."}
        following = (
            {"after": _TEXT, "more": {"type": "boolean"}} if "after" in route.query.model_fields else {}
        )
        page = {
            "type": "object",
            "required": list(members),
            "properties": members | {"next_cursor": cursor, "count": {"type": "integer"}} | following,
        }
        suffix = "Log" if following else "Page"
        return self._register(page, one["$ref"].removeprefix(_COMPONENTS) + suffix) if route.answer else page

    def _reference(self, model: type[BaseModel]) -> dict[str, str]:
        schema = model.model_json_schema(ref_template=_COMPONENTS + "{model}")
        for name, each in schema.pop("$defs", {}).items():
            self.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, each, name))
        # The title is the class's name unless it sets another. Generated clients name their classes after it.
        return self._register(schema, schema["title"])

    def _register(self, schema: dict[str, Any], title: str) -> dict[str, str]:
        titled = schema | {"title": title}
        self.registry.register_on_missing(ResolvedComponent(title, ResolvedComponent.SCHEMA, titled, title))
        return {"$ref": _COMPONENTS + title}


def _tag(view: object) -> str:
    """The feature's folder, or a team's own app."""
    package, _, rest = type(view).__module__.partition(".")
    return rest.partition(".")[0] if package in ("cms", "agents") else package


def _who_may_call(route: Route) -> str:
    if route.public:
        return "Needs no token."
    if route.tool:
        return f"For an agent, this is the tool `{route.tool}`."
    if route.action is Action.MANAGE:
        return "For the site's managers."
    return "Operators only." if route.is_for_operators else "People only."


def _parameters(path: str, method: str, route: Route) -> Iterator[dict[str, Any]]:
    for name in re.findall(r"\{(\w+)\}", path):
        yield {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer"} if name == "number" else _TEXT,
        }
    query = route.query.model_json_schema()
    for name, schema in query.get("properties", {}).items():
        # A parameter is left out, never null.
        plain: dict[str, Any] = next(
            (each for each in schema.get("anyOf", []) if each.get("type") != "null"), {}
        )
        own = {
            key: value for key, value in schema.items() if key not in ("anyOf", "title") and value is not None
        }
        about = {"description": own.pop("description", ""), "required": name in query.get("required", [])}
        yield {"name": name, "in": "query", "schema": plain | own} | about
    if query.get("additionalProperties") is True:
        filters = {"type": "object", "additionalProperties": _TEXT}
        about = {"description": query.get("description", ""), "example": {}}
        yield {"name": "filters", "in": "query", "style": "form", "explode": True, "schema": filters} | about
    if method.upper() != "GET":
        yield {
            "name": "dry_run",
            "in": "query",
            "schema": {"type": "boolean"},
            "description": "Answer, but write nothing.",
        }
        yield {
            "name": "Idempotency-Key",
            "in": "header",
            "schema": _TEXT,
            "description": "Makes a retry safe.",
        }
        if "/entries/{id}" in path:
            about = {"description": "The entry's `ETag`. If the entry has changed, nothing is written."}
            yield {"name": "If-Match", "in": "header", "schema": _TEXT} | about
