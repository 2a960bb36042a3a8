"""schemathesis makes requests, fitting and not, from the OpenAPI document. They are sent in process."""

import json
import re
from itertools import product
from urllib.parse import quote

import jsonschema_rs
import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from schemathesis.core import NOT_SET

from tests.api_client import SHOP, Caller, ok
from tests.change_sets import SETS, at
from tests.proofs import EFFORT

# Random bodies seldom get past validation, so each is sent again with these in the place of what is required.
GOOD = {
    "base_version": 1,
    "version": 1,
    "data": {"price": 15},
    "fields": [{"name": "title", "kind": "text"}],
    "operations": [{"op": "create", "type": "page", "data": {"title": "Sale"}}],
    "kind": "invisible_text",
    "since": "1h",
    "url": "https://receiver.invalid/other",
    "file": "Some text",
    "comment": "Not yet",
    "scope": {"sites": ["shop"], "types": {"product": {"operations": ["read"]}}},
    **dict.fromkeys(("name", "slug", "text", "summary"), "fresh"),
}


def good_members(document, operation, values):
    if "requestBody" not in operation:
        return {}
    (content,) = operation["requestBody"]["content"].values()
    schema = document["components"]["schemas"][content["schema"]["$ref"].rpartition("/")[2]]
    needed = {*schema.get("required", ()), "base_version", "digest", "comment"}
    return {name: values[name] for name in schema["properties"] if name in needed}


def send(caller, method, path, case, body):
    """With no case, it has only the parameters that it must."""
    plain = {"q": "mug"} if path.endswith("/search") else {}
    query = {name: each for name, each in ((case.query or {}) if case else plain).items() if each is not None}
    headers = {**((case and case.headers) or {}), "Authorization": f"Bearer {caller.token}"}
    if path.endswith(("/assets", "/file")) and method == "POST" and isinstance(body, dict):
        parts = {quote(name): str(each) for name, each in body.items()}
        parts["file"] = SimpleUploadedFile("random.txt", parts.get("file", "").encode())
        return caller.client.post(path, parts, headers=headers, query_params=query)
    raw = b"" if body is NOT_SET else body if isinstance(body, bytes) else json.dumps(body, default=str)
    return caller.client.generic(method, path, raw, "application/json", headers=headers, query_params=query)


def check_answer(document, operation, response):
    assert response.status_code < 500
    # Only on a public route does a random parameter, a preview link's, stand for a token.
    assert response.status_code != 401 or {} in operation["security"], "The caller's token was not sent."
    declared = operation["responses"]["default" if response.status_code >= 400 else str(response.status_code)]
    if "json" in next(iter(declared["content"])):
        schema = declared["content"][response["Content-Type"]]["schema"]
        schema = schema | {"components": document["components"]}
        jsonschema_rs.validate(schema, response.json(), validate_formats=True)


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_no_request_gets_a_500_and_every_answer_fits_its_schema(operator, full_agent, fill_in):
    document = ok(Caller().get("/openapi.json"))
    api = schemathesis.openapi.from_dict(document)
    digest = ok(operator.get(at(operator.list(SETS)[0])))["digest"]

    def statuses_of(route, method, operation):
        parts = {name: fill_in(route, name) for name in re.findall(r"\{(\w+)\}", route)}
        modes = schemathesis.GenerationMode
        cases = st.one_of(api[route][method].as_strategy(mode, path_parameters=parts) for mode in modes)
        good = good_members(document, operation, GOOD | {"digest": digest})
        if (method, route) == ("put", "/api/v1/sites/{site}/types/{type}"):
            good = ok(operator.get(f"{SHOP}/types/product"))
        callers, statuses = (operator, full_agent) if "x-tool" in operation else (operator,), set()

        @settings(max_examples=3 * EFFORT, phases=[Phase.explicit, Phase.generate])
        @given(cases)
        @example(None)
        def attempt(case):
            body = case.body if case else {}
            bodies = [body, body | good] if good and isinstance(body, dict) else [body]
            for caller, sent in product(callers, bodies):
                with transaction.atomic():
                    response = send(caller, method.upper(), route.format(**parts), case, sent)
                    check_answer(document, operation, response)
                    transaction.set_rollback(True)
                statuses.add(response.status_code)

        attempt()
        return statuses

    wrong = []
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            try:
                statuses = statuses_of(route, method, operation)
                assert statuses & {200, 201, 409}, f"No request got as far as its work: {statuses}"
            except Exception as error:
                notes = "".join(getattr(error, "__notes__", []))
                wrong.append(f"{method} {route}: {str(error)[:400]} ({type(error).__name__}) {notes[:600]}")
    assert not wrong, "\n".join(wrong)
