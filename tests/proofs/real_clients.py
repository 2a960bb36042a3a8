"""Calling a real server as someone, and judging what it left behind."""

import httpx

from cms.core.models import Event
from cms.entries.models import Entry
from cms.project.integrity_check import find_faults
from tests.admin_client import signed_in

FAULTY = {"REMIT_SETTINGS": "tests.proofs.fault_settings"}


def client_of(server, caller):
    headers = {"Authorization": f"Bearer {caller.token}"}
    return httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=90, trust_env=False)


def cookies_of(name):
    return {key: each.value for key, each in signed_in(name).cookies.items()}


def assert_whole():
    assert list(find_faults()) == []
    assert Event.objects.filter(name="entry.created").count() == Entry.objects.count()
