import json

import pytest

from tests.api_client import Caller, ok
from tests.proofs.openapi_snapshot import SNAPSHOT, breaking_changes

SITES = "/api/v1/sites"


def snapshot():
    return json.loads(SNAPSHOT.read_text())


def test_nothing_breaks_a_client_that_was_written_against_the_snapshot(db):
    breaks = breaking_changes(snapshot(), ok(Caller().get("/openapi.json")))
    assert breaks == [], "If this is meant, run `python -m tests.proofs.openapi_snapshot`."


def schema(document, name):
    return document["components"]["schemas"][name]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda api: api["paths"].pop("/api/v1/me"), "GET /api/v1/me is gone"),
        (lambda api: api["paths"][SITES].pop("post"), f"POST {SITES} is gone"),
        (
            lambda api: api["paths"][SITES]["post"]["parameters"].clear(),
            f"POST {SITES} parameter dry_run is gone",
        ),
        (
            lambda api: schema(api, "CredentialDocument")["properties"].pop("owner"),
            "GET /api/v1/credentials answer 200 results owner is gone",
        ),
        (
            lambda api: schema(api, "NewIncident")["required"].append("entry"),
            f"POST {SITES}/{{site}}/incidents body entry is now required",
        ),
    ],
)
def test_a_breaking_change_is_named(change, said):
    change(changed := snapshot())
    assert said in breaking_changes(snapshot(), changed)


def test_an_addition_breaks_nothing():
    changed = snapshot()
    changed["paths"]["/api/v1/more"] = changed["paths"][SITES]
    schema(changed, "NewIncident")["properties"]["place"] = {"properties": {"x": {}}, "required": ["x"]}
    schema(changed, "CredentialDocument")["properties"]["colour"] = {}
    schema(changed, "CredentialDocument")["required"].append("colour")
    assert breaking_changes(snapshot(), changed) == []
