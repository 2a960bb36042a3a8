"""Counting approvals, and what an override passes, with no database."""

from types import SimpleNamespace

import pytest

from cms.core.actor import Person
from cms.core.errors import ApprovalRequired, ChecksFailed, ChecksRunning, Forbidden, Invalid
from cms.core.locks.prepare_and_retry import PreparationNeeded
from cms.entries.writing import approval_gate, publish_checks, publish_gate
from cms.entries.writing.approval_gate import Approver
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_gate import PublishRequest
from cms.permissions.resources import Resource
from cms.permissions.roles import BUILT_IN_ROLES, HeldRole, role_scope
from cms.schema.approval_rule import ApprovalRule


def person(role, *approved_types, site="shop"):
    grants = {each: {"operations": ["read", "approve"]} for each in approved_types}
    return Person(1, role, {site: HeldRole(role, role, role_scope(grants, []))})


def refusal(*approvers, in_change_set=True, **settings):
    stored = {"name": "legal", "types": ["terms", "page"], "approvals": 1, "roles": [], "not_author": False}
    rules = [ApprovalRule.load(stored | settings), ApprovalRule.load(stored | settings | {"name": "more"})]
    site = SimpleNamespace(slug="shop", rules_for=lambda names: rules)
    try:
        approval_gate.check_approvals(site, ["terms", "page", "mug"], approvers, in_change_set=in_change_set)
    except ApprovalRequired as required:
        return required
    return None


def test_an_approval_counts_if_its_person_has_a_named_role_in_the_site_and_may_approve_each_ruled_type():
    legal = person("legal", "terms", "page")
    assert refusal(Approver(legal, True)) is refusal(*[Approver(legal, False)] * 2, not_author=True) is None
    assert refusal(Approver(legal, False), roles=["legal"]) is None
    assert refusal(Approver(legal, False), roles=["other"])
    assert refusal(Approver(legal, True), not_author=True)
    assert refusal(Approver(person("legal", "terms"), False))
    assert refusal(Approver(person("legal", "terms", "page", site="blog"), False), roles=["legal"])


def test_a_refusal_says_how_far_each_rule_is():
    refused = refusal(Approver(person("legal", "terms", "page"), False), approvals=3, roles=["legal"])
    assert (refused.members["rule"], "Propose" in refused.detail) == ("legal", False)
    assert refused.members["rules"][1] == {
        "rule": "more",
        "roles": ["legal"],
        "not_author": False,
        "needed": 3,
        "missing": 2,
        "approved_by": [{"kind": "person", "name": "legal"}],
    }
    assert "`legal` still needs 2 approvals" in refused.detail
    direct = refusal(in_change_set=False).detail
    assert ("still" in direct, "Propose" in direct) == (False, True)


def test_a_set_needs_a_publisher_and_an_override_the_right_and_a_reason():
    def ask(role, *request):
        actor = Person(1, role, {"*": BUILT_IN_ROLES[role]})
        publish_gate.check_publish_request(
            actor, SimpleNamespace(resource=Resource("shop")), PublishRequest(*request)
        )

    ask("author")
    for reason in ("x", "x" * 1000):
        ask("editor", reason, "set")
    for request in ([None, "set"], ["Why"]):
        with pytest.raises(Forbidden):
            ask("author", *request)
    for reason in (" ", "x" * 1001):
        with pytest.raises(Invalid, match=r"^override: "):
            ask("editor", reason)
    with pytest.raises(Invalid):
        ask("editor", "a\0")


@pytest.fixture
def go_live(monkeypatch):
    monkeypatch.setattr(publish_checks, "built_in_findings", lambda batch, notes: ())
    monkeypatch.setattr(publish_checks, "as_told_to_publisher", lambda batch, findings: findings)

    def go(findings, override=None, shown=None, moving=([], [1])):
        monkeypatch.setattr(publish_checks, "GUARDS", [lambda batch, change_set: findings])
        batch = SimpleNamespace(touched=[SimpleNamespace(publications=each) for each in moving])
        return publish_checks.check_going_live(batch, None, override, shown)

    return go


def test_an_override_passes_only_the_findings_that_it_may_and_was_given_for(go_live):
    seen, new = (Finding("terms", each, each, overridable=True) for each in ("Seen.", "New."))
    fixed, note = Finding("schema", "Fixed.", overridable=False), Finding("terms", "Note.", severity="warn")
    assert go_live([note]) == go_live([fixed], moving=([],)) == []
    assert go_live([seen, new, note], "Why") == go_live([seen, new], "Why", [seen.id, new.id]) == [seen, new]
    for arguments, words, standing in (
        (([seen],), r"`terms` on entry `Seen.`: Seen. Fix that, or give a reason", [seen]),
        (([seen, fixed],), r"Seen. Fixed. Fix that\.", [seen, fixed]),
        (([seen, fixed], "Why"), r"1 finding. Fixed. Fix that\.", [fixed]),
        (([seen, new], "Why", [seen.id]), "came up after the override", [new]),
    ):
        with pytest.raises(ChecksFailed, match=words) as failed:
            go_live(*arguments)
        assert failed.value.members["findings"] == [each.document() for each in standing]


def test_a_check_that_is_still_running_is_finished_if_it_can_be(go_live):
    waiting = Finding("judge", "Running.", unfinished=True)
    startable = Finding("judge", "Not asked.", unfinished=True, finish=print)
    for findings, problem in (([waiting], ChecksRunning), ([waiting, startable], PreparationNeeded)):
        with pytest.raises(ChecksRunning, match="skips it") as raised:
            go_live(findings)
        assert (raised.type, len(raised.value.members["findings"])) == (problem, len(findings))
    with pytest.raises(ChecksRunning, match="does not cover"):
        go_live([waiting], "Why", [])
    with pytest.raises(ChecksFailed):
        go_live([waiting, Finding("terms", "Failed.")])


def test_many_findings_are_cut_short_in_a_refusal_and_in_an_overrides_record(go_live):
    findings = [Finding("terms", f"#{number}") for number in range(201)]
    with pytest.raises(ChecksFailed, match="#2 Fix") as failed:
        go_live(findings)
    documents = [each.document() for each in findings[:200]]
    assert failed.value.members["findings"] == documents
    record = publish_checks.override_record("Why", findings)
    assert record == {"override": "Why", "overridden": documents, "overridden_count": 201}
    assert publish_checks.override_record("Why", []) == publish_checks.override_record(None, findings) == {}


def test_the_built_in_findings_are_those_of_every_built_in_check_and_notes_are_for_who_asks(monkeypatch):
    def finding(check, *said):
        return [Finding(check, " ".join(map(str, said)))]

    for name, check in {
        "schema_findings": lambda batch: finding("schema"),
        "link_findings": lambda batch: finding("links"),
        "fact_findings": lambda batch, reader: finding("facts", reader),
        "markup_findings": lambda batch, notes: finding("markup", notes),
        "GUARDS": [],
    }.items():
        monkeypatch.setattr(publish_checks, name, check)
    batch = SimpleNamespace(actor="writer")
    found = (
        publish_checks.blocking_findings(batch, None),
        publish_checks.all_findings(batch, None),
        publish_checks.built_in_findings(batch, "reviewer"),
    )
    assert [" ".join(one.message or one.check for one in each) for each in found] == [
        *("schema links writer False", "schema links writer True", "schema links reviewer True")
    ]
