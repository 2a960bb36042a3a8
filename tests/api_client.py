"""Calling the REST API as someone, in few words."""

from contextlib import contextmanager

import orjson
from django.test import Client

from cms.core.models import Event
from cms.entries.models import Entry, Link, Publication, Value, Version
from cms.schema.models import ContentType, Revision

SHOP = "/sites/shop"


class Caller:
    """A path is under `/api/v1`. In its place goes an entry of the shop, with an optional tail."""

    def __init__(self, token=None, *, actor=None, credential=None):
        self.token, self.credential, self._actor = token, credential, actor
        self.client = Client(raise_request_exception=True)

    @property
    def actor(self):
        from agents.permissions.token_lookup import get_agent_by_id

        return self._actor or get_agent_by_id(self.credential.id)

    def send(self, method, where, tail="", body=None, *, query=None, headers=None):
        path = where if isinstance(where, str) else f"{SHOP}/entries/{where['id']}"
        path = path if path.startswith("http") else f"/api/v1{path}{tail}"
        raw = body if isinstance(body, bytes) else b"" if body is None else orjson.dumps(body)
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        return self.client.generic(method, path, raw, "application/json", headers=headers, query_params=query)

    def get(self, where, tail="", **query):
        return self.send("GET", where, tail, query=query or None)

    def post(self, where, tail="", **body):
        return self.send("POST", where, tail, body)

    def put(self, where, tail="", **body):
        return self.send("PUT", where, tail, _based(where, body))

    def patch(self, where, tail="", **body):
        return self.send("PATCH", where, tail, _based(where, body))

    def delete(self, where, tail=""):
        return self.send("DELETE", where, tail)

    def create(self, type_name, **data):
        return ok(self.post(f"{SHOP}/types/{type_name}/entries", data=data), 201)

    def update(self, entry, **data):
        return ok(self.patch(entry, base_version="latest", data=data))

    def publish(self, entry):
        return ok(self.post(entry, "/publish", version=ok(self.get(entry))["version"]))

    def define(self, name, *fields, **more):
        return ok(self.post(f"{SHOP}/types", name=name, fields=list(fields), **more), 201)

    def data(self, entry, **query):
        return ok(self.get(entry, **query))["data"]

    def list(self, where, tail="", **query):
        """Every result, from every page."""
        page = ok(self.get(where, tail, **query))
        results = page["results"]
        while page["next"]:
            page = ok(self.get(page["next"]))
            results += page["results"]
        return results


def _based(where, body):
    return body if isinstance(where, str) or "version" in body else {"base_version": where["version"]} | body


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json()


def problem(response, status, code):
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/problem+json"), (
        response.content
    )
    document = response.json()
    assert (document["status"], document["code"]) == (status, code), document
    return document


def refusal(response):
    document = problem(response, 403, "agent_scope_denied")
    return {key: document[key] for key in ("part", "refused", "allowed")}


def faults(response):
    return {each["path"]: each["message"] for each in problem(response, 400, "invalid")["errors"]}


@contextmanager
def nothing_written():
    def state():
        tables = (ContentType, Revision, Entry, Version, Publication, Value, Link, Event)
        return {model.__name__: sorted(map(repr, model.objects.values_list())) for model in tables}

    before = state()
    yield
    assert state() == before
