"""Each stated limit is tried at its edge and far over it, on real processes whose memory and CPU time are capped."""

import json
from pathlib import Path

import httpx
import pytest
from django.db import connection

from tests.proofs import EFFORT
from tests.proofs.limits import (  # noqa: F401
    of_agents,
    of_content,
    of_imports,
    of_pages,
    of_requests,
    of_review,
    of_roles,
    of_tasks,
)
from tests.proofs.limits.case import CASES, MB
from tests.proofs.limits.environment import MEMORY, SECONDS, Bench
from tests.proofs.limits.in_source import enforced_limits
from tests.proofs.real_clients import FAULTY, assert_whole, cookies_of
from tests.servers import ROOT

# What the search of the source finds, but is no limit on the size of any input.
NOT_LIMITS = {
    # Least sizes, a default, and times.
    ("cms/core/limits.py", "DEFAULT_PAGE_SIZE"),
    ("cms/erasure/actions.py", "_FEWEST_CHARACTERS"),
    ("cms/project/home_folder.py", "_SHORTEST_SECRET"),
    ("cms/changesets/schedules/times.py", "_JUST_PASSED"),
    ("cms/feed/following.py", "_CURSOR_LIFETIME"),
    # What Remit itself asks of a model, or tries again.
    ("agents/gateway/diagnosis.py", "_SHORT_ANSWER"),
    ("agents/gateway/gateway.py", "LONGEST_WAIT"),
    ("cms/jobs/runner.py", "_MIN_ATTEMPTS_AFTER_A_CRASH"),
    # The server's room for all requests together. `test_slow_clients.py` tries the last two.
    ("cms/media/workshop.py", "_BACKLOG"),
    ("cms/project/serving/request_bodies.py", "ON_DISK_BYTES"),
    ("cms/project/serving/request_bodies.py", "_FORM_BYTES"),
    # Its room for the answers to heavy reads. `test_heavy_requests.py` tries it.
    ("cms/project/serving/heavy_queues.py", "HELD_BYTES"),
    # Excel's own.
    ("cms/transfer/exporting/workbook.py", "_UNITS_IN_A_CELL"),
    # Past these a block is shown as source, and kept.
    ("cms/schema/markup/html_nodes.py", "_DEEPEST"),
    ("cms/schema/markup/markdown_nodes.py", "_CELL_BORDER"),
    ("cms/schema/markup/markdown_nodes.py", "_DEEPEST"),
    # Whether a text is a number, a time or a form's key at all.
    ("agents/oauth/consent_page.py", "POST"),
    ("cms/admin/conventions.py", "_plain_number"),
    ("cms/changesets/admin/calendar_page.py", "_month"),
    ("cms/entries/api.py", "get"),
    ("cms/transfer/reading/dates.py", "_at"),
}
CAPPED = FAULTY | {
    "MOST_MEMORY": str(MEMORY),
    "MOST_SECONDS": str(SECONDS),
    # Or each thread reserves address space that it never uses.
    "MALLOC_ARENA_MAX": "2",
}


def test_every_limit_in_the_source_has_a_case():
    """Compared as lists, so that a new limit does not pass for another file's of the same name."""
    found = enforced_limits()
    assert NOT_LIMITS - found == set(), "The source no longer has these."
    held = {name for case in CASES for name in case.held_by}
    assert sorted(name for _, name in found - NOT_LIMITS) == sorted(held)


def test_the_docs_state_exactly_the_limits_that_are_tried():
    refused = (ROOT / "docs/limits.md").read_text().partition("## Cut short")[0]
    rows = [line.strip("| ").split(" | ") for line in refused.splitlines() if line.startswith("| ")]
    stated = {tuple(row) for row in rows if row[1] != "At most"}
    assert stated == {(case.what, case.stated, str(case.status)) for case in CASES}


@pytest.fixture
def client(start_server, operator):
    with httpx.Client(
        base_url=start_server(env=CAPPED).url,
        headers={"Authorization": f"Bearer {operator.token}"},
        cookies=cookies_of("operator"),
        timeout=SECONDS,
        trust_env=False,
    ) as client:
        yield client


def stored(settings, tables):
    with connection.cursor() as cursor:
        cursor.execute("SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in tables))
        rows = dict(zip(tables, cursor.fetchone(), strict=True))
    return rows, sorted(path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file())


def status_of(answer):
    """MCP answers 200, with the problem inside."""
    if answer.status == 200 and answer.text.startswith('{"jsonrpc"'):
        return json.loads(answer.text)["result"]["structuredContent"].get("status", 200)
    return answer.status


def test_each_limit_is_where_it_is_said_to_be(client, model, subtests, settings, tmp_path):
    # A refused call of an agent's is logged.
    tables = [each for each in connection.introspection.django_table_names() if not each.startswith("calls_")]
    for case in CASES:
        if case.costly and EFFORT == 1:
            continue
        with subtests.test(f"{case.what}: {case.attempt.__name__}"):
            bench, over = Bench(client, tmp_path), case.most + case.slack + 1
            for size in sorted({over, max(over, case.most * case.far)}):
                attempt = case.attempt(bench, size)
                before = stored(settings, tables)
                answer = bench.send(attempt)
                assert status_of(answer) == case.status, (size, answer.text[:500])
                assert case.is_named_in(answer.text), (size, answer.text[:500])
                assert stored(settings, tables) == before
            answer = bench.send(case.attempt(bench, case.most - case.slack))
            if case.reachable:
                assert status_of(answer) in (200, 201), answer.text[:500]
            else:
                assert status_of(answer) < 500
                assert not case.is_named_in(answer.text)
    assert_whole()


@pytest.mark.skipif(EFFORT == 1, reason="Only in the long run.")
def test_a_page_of_large_entries_ends_early(client, tmp_path):
    bench = Bench(client, tmp_path)
    made = [bench.add_note(json="x" * (2 * MB - 100)) for _ in range(30)]
    found, request = [], bench.get(bench.notes, limit=200)
    while request:
        response = client.send(request)
        assert 0 < len(response.content) <= 20 * MB
        page = response.json()
        found += [each["id"] for each in page["results"]]
        request = page["next"] and client.build_request("GET", page["next"])
    assert sorted(found) == made
