"""Which types a change needs approval for, and whose approval would be of use."""

from types import SimpleNamespace

import pytest

from cms.changesets.models import ChangeSet
from cms.changesets.proposals.actions import check_digest
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.review import required_approvals, rights
from cms.changesets.review.approvals import approved_digest, record_approvals
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.core.actor import Person
from cms.core.errors import ApprovalRequired, Forbidden, StaleDigest
from cms.entries.actions import simulate_writes, write_entries
from cms.entries.models import Publication
from cms.entries.writes import Create, Publish, Unpublish, Update
from cms.entries.writing import citing_types
from cms.entries.writing.review_rights import check_review_move
from cms.permissions.resources import Action
from cms.permissions.roles import HeldRole, role_scope
from cms.schema.site_schema import get_site
from tests.approval_fixtures import add_rule, approve
from tests.change_sets import propose, redefine, update
from tests.conftest import SETUP


def required_for(proposed):
    site = get_site(SETUP, "shop")
    return RequiredApprovals(site, simulate_change_set(SETUP, site, ChangeSet.objects.get(id=proposed["id"])))


@pytest.mark.parametrize(
    ("op", "payload", "part"), [("define", {}, "definition"), ("update", {"restated": []}, "operation")]
)
def test_who_holds_part_of_a_type_may_not_decide_on_its_definition_or_a_restated_sale(op, payload, part):
    whole = {"operations": ["read", "approve"]}
    scope = role_scope({"page": whole, "product": whole | {"fields": ["f1"]}}, [])
    person = Person(1, "lena", {"*": HeldRole("legal", "Legal", scope)})

    def check(type_name):
        operations = [
            SimpleNamespace(op="update", type_name="product", payload={}),
            SimpleNamespace(op=op, type_name=type_name, payload=payload),
        ]
        site, batch = SimpleNamespace(slug="shop"), SimpleNamespace(touched=[])
        simulation = SimpleNamespace(site_before=site, operations=operations, batch=batch)
        rights.check_may_decide(person, simulation, Action.APPROVE)

    check("page")
    with pytest.raises(Forbidden) as refused:
        check("product")
    assert refused.value.members == {"part": part, "refused": ["approve"], "allowed": []}
    with pytest.raises(Forbidden, match="may not use the type `order`"):
        check("order")


def test_an_approval_would_count_once_and_the_rules_are_met_with_only_the_last(
    operator, lena, make_person, live_mug
):
    add_rule("two", types=["product"], approvals=2)
    add_rule("legal", types=["product"], roles=["legal"])
    proposed = propose(operator, update(live_mug, price=1), {"op": "create", "type": "page", "data": {}})
    editor, partial = make_person("editor", name="eddy"), make_person(product="read,approve").actor
    required = required_for(proposed)
    assert [required.would_count(each) for each in (editor.actor, lena.actor, partial)] == [True, True, False]
    assert not required.would_count(editor.actor, required.tallies[:0])
    assert not required.is_met_with(lena.actor)
    with pytest.raises(StaleDigest) as stale:
        check_digest(SETUP, required.simulation, "stale")
    assert stale.value.members == {"warnings": []}
    approve(editor, proposed)
    required = required_for(proposed)
    people = (editor.actor, lena.actor)
    assert [required.has_approved(each) for each in people] == [True, False]
    assert [required.would_count(each) for each in people] == [False, True]
    assert [required.is_met_with(each) for each in (*people, make_person("manager").actor)] == [
        False,
        True,
        False,
    ]


def test_the_type_names_of_a_set_are_those_that_move_are_defined_are_restated_or_are_stuck(
    operator, price_bot, live_mug
):
    add_rule(types=["category"])
    page = operator.publish(operator.create("page", title="Offer"))
    assert not required_for(propose(operator, update(page, title="Mine"))).applies
    drafted = required_for(propose(operator, update(page, title="Draft") | {"target": "draft"}))
    stuck = propose(price_bot, update(live_mug, price=1))
    stuck_draft = propose(operator, update(live_mug, price=3) | {"target": "draft"})
    operator.publish(operator.update(live_mug, price=2))
    assert required_for(stuck_draft).type_names == set()
    defining = propose(
        operator, redefine(operator, "category", lambda fields: fields["name"].update(label="N"))
    )
    assert [each.type_names for each in (drafted, required_for(stuck), required_for(defining))] == [
        *(set(), {"product"}, {"category"})
    ]
    restating = RequiredApprovals(drafted.site, drafted.simulation)
    restating.simulation.operations[0].payload["restated"] = []
    assert restating.type_names == {"page"}


def test_only_live_citations_of_a_changed_fact_bring_in_the_ruled_types_citing_it(operator, live_mug):
    mug, fact = live_mug["id"], f"{{{{fact:{live_mug['id']}.price}}}}"
    operator.define("brand", {"name": "name", "kind": "text"}, entity=True)
    operator.define("terms", {"name": "body", "kind": "markdown"})
    operator.define("blurb", {"name": "body", "kind": "markdown"})
    operator.create("page", body=fact)
    operator.publish(operator.create("page", body=f"[Mug](entry:{mug})", featured=[mug]))
    for name in ("terms", "blurb"):
        operator.publish(operator.create(name, body=fact))
    add_rule(types=["page", "terms"])
    site = get_site(SETUP, "shop")

    def citing(*writes):
        return set(citing_types.ruled_types_citing(simulate_writes(SETUP, site, writes)))

    assert citing(Update(mug, None, {"price": 1}, target="both")) == citing(Unpublish(mug)) == {"terms"}
    assert citing(Update(mug, None, {"price": 1})) == set()
    assert citing(Create("product", {"name": "Jug", "price": 1}, target="both")) == set()
    assert [citing_types.ruled_types_citing_type(site, each) for each in ("product", "brand", "new")] == [
        *({"terms"}, set(), set())
    ]
    relabel = redefine(operator, "product", lambda fields: fields["name"].update(label="N"))
    for operation in (update(live_mug, price=1), relabel):
        assert required_for(propose(operator, operation)).type_names == {"product", "terms"}
    with pytest.raises(ApprovalRequired):
        write_entries(SETUP, site, [Update(mug, None, {"price": 1}, target="both")])


def test_a_narrow_publisher_is_asked_about_each_entry_that_goes_up_or_down_and_no_other(
    shop, editor, make_person
):
    mine, other = (editor.create("category", name=each) for each in ("Mine", "Other"))
    editor.publish(other)
    page = editor.create("page", title="Offer")
    grant = {"operations": ["read", "update", "publish"], "fields": ["name"], "where": {"name": "Mine"}}
    person = make_person(category=grant, page="read,update,publish").actor
    for move in (Unpublish(other["id"]), Publish(editor.create("category", name="New")["id"], None)):
        with pytest.raises(Forbidden):
            write_entries(person, shop, [move])
    write_entries(person, shop, [Publish(mine["id"], None), Publish(page["id"], None)])
    write_entries(person, shop, [Unpublish(mine["id"])])
    assert Publication.objects.filter(entry_id=mine["id"], automatic=False).count() == 2


def test_a_narrow_publisher_is_not_asked_about_live_where_only_a_draft_changes(shop, editor, make_person):
    renamed = editor.update(editor.publish(editor.create("product", name="Other")), name="Mine")
    mine = editor.create("product", name="Mine")
    grant = {"operations": ["read", "update", "approve", "publish"], "where": {"name": "Mine"}}
    person = make_person(product=grant).actor
    drafting = required_for(propose(editor, update(renamed, price=2) | {"target": "draft"}))
    assert rights.may_decide(person, drafting.simulation, Action.APPROVE)
    write_entries(person, shop, [Update(renamed["id"], None, {"price": 1}), Publish(mine["id"], None)])
    assert editor.data(mine, view="live")["name"] == "Mine"


def test_a_narrow_role_is_asked_about_what_is_briefly_live_within_one_batch(shop, editor, make_person):
    mine, other = (editor.create("product", name=each)["id"] for each in ("Mine", "Other"))
    grant = {"operations": ["read", "approve", "publish"], "where": {"name": "Mine"}}
    person = make_person(product=grant).actor
    with pytest.raises(Forbidden):
        write_entries(person, shop, [Publish(other, None), Unpublish(other)])
    proposed = propose(editor, {"op": "publish", "entry": other}, {"op": "unpublish", "entry": other})
    assert not rights.may_decide(person, required_for(proposed).simulation, Action.APPROVE)
    write_entries(person, shop, [Publish(mine, None), Unpublish(mine)])
    write_entries(person, shop, [Publish(mine, None)])
    editor.update({"id": mine, "version": 1}, name="Theirs")
    with pytest.raises(Forbidden):
        write_entries(person, shop, [Publish(mine, 2), Publish(mine, 1)])
    down = {"op": "unpublish", "entry": mine}
    proposed = propose(editor, down, {"op": "publish", "entry": mine, "version": 1}, down)
    simulation = required_for(proposed).simulation
    assert rights.may_decide(person, simulation, Action.APPROVE)
    drafts = make_person("drafts", product=grant | {"where": {"name": "Theirs"}}).actor
    check_review_move(drafts, Action.APPROVE, simulation.batch.states[mine], "draft")


def test_a_refusal_to_decide_names_the_first_type_in_sorted_order():
    scope = role_scope({"page": {"operations": ["read", "approve"]}}, [])
    operations = [SimpleNamespace(type_name=f"type_{number}") for number in range(999, 99, -1)]
    simulation = SimpleNamespace(site_before=SimpleNamespace(slug="shop"), operations=operations)
    with pytest.raises(Forbidden, match="`type_100`"):
        rights.check_may_decide(
            Person(1, "lena", {"*": HeldRole("own", "Own", scope)}), simulation, Action.APPROVE
        )


def test_the_approved_digest_is_of_the_present_state_and_recording_an_approval_stores_it(
    operator, editor, live_mug
):
    proposed = approve(editor, propose(operator, update(live_mug, price=1)))
    assert approved_digest(required_for(proposed).simulation) == proposed["digest"]
    operator.publish(operator.update(live_mug, price=2))
    simulation = required_for(proposed).simulation
    assert approved_digest(simulation) == ""
    record_approvals(simulation, editor.actor.author, simulation.digest)
    assert approved_digest(simulation) == simulation.change_set.digest != proposed["digest"]


@pytest.mark.parametrize(
    ("kind", "is_reversal", "planned", "authors"),
    [
        ("person", True, {}, {"sender", "writer", "starter", "drafter"}),
        ("system", False, {}, {"sender", "writer", "starter", "drafter"}),
        ("system", True, {}, {"sender", "writer", "starter", "drafter", "seller"}),
        ("person", True, {"is_planned": True}, {"drafter", "seller"}),
    ],
)
def test_the_author_ids_of_a_planned_end_are_those_of_its_sale(
    kind, is_reversal, planned, authors, monkeypatch
):
    monkeypatch.setattr(required_approvals, "proposer_ids", lambda sale: {sale.author_id})
    monkeypatch.setattr(required_approvals, "draft_author_ids", lambda simulation: {"drafter"})
    reversal = SimpleNamespace(reverts=SimpleNamespace(author_id="seller")) if is_reversal else None
    change_set = SimpleNamespace(
        author_id="sender", author_kind=kind, is_reversal=is_reversal, reversal=reversal
    )
    operations = [SimpleNamespace(author_id="writer", started_by_id="starter")]
    required = RequiredApprovals(
        None, SimpleNamespace(change_set=change_set, operations=operations), **planned
    )
    assert required._author_ids == authors
