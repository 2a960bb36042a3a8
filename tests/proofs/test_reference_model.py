"""Random scopes, task tokens, writes, revisions and review moves, by REST and MCP, checked against the model."""

from dataclasses import replace
from itertools import product

from django.db import transaction
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cms.core.models import Event
from cms.entries.models import Version
from cms.project.integrity_check import find_faults
from tests.api_client import SHOP, Caller, ok
from tests.change_sets import SETS, at, carry_out, redefine, release
from tests.mcp_client import call
from tests.proofs import EFFORT, reference_model
from tests.proofs.reference_model import Entry, Proposal, applied, difference

FIELDS = [
    {"name": "title", "kind": "text"},
    {"name": "price", "kind": "integer"},
    {"name": "note", "kind": "text", "localized": True},
]
NAMES = [each["name"] for each in FIELDS]
words = st.sampled_from([None, "a", "b"])
sent_data = st.fixed_dictionaries(
    {},
    optional={
        ("title", ""): words,
        ("price", ""): st.sampled_from([None, 1, 2, 9]),
        ("note", "en"): words,
        ("note", "de"): words,
    },
)
some_names = st.lists(st.sampled_from(NAMES), unique=True, min_size=1)
actors = st.sampled_from(["rest", "mcp", "person"])
routes = st.sampled_from(["rest", "mcp"])
mostly_a_person = st.sampled_from(["person", "person", "rest"])
MEANWHILE = [None, "an edit", "a publication", "another scope"]
some_entries = st.lists(st.integers(0, 2), min_size=1, max_size=2)
picks = st.integers(0, 50)


@st.composite
def grants(draw):
    every = ["read", "create", "update", "delete"]
    grant = {
        "operations": draw(st.just(every) | st.just(every) | st.lists(st.sampled_from(every), unique=True))
    }
    narrowings = {
        "fields": some_names,
        "read_fields": some_names,
        "locales": st.just(["de"]),
        "where": st.just({"price__lt": 5}),
        "read_where": st.just({"price__lt": 5}),
        # Entries by their place, until a scope is saved.
        "entries": some_entries,
        "read_entries": some_entries,
        "read_view": st.just("live"),
    }
    grant |= {
        key: draw(narrowings[key])
        for key in draw(st.lists(st.sampled_from(list(narrowings)), unique=True, max_size=2))
    }
    # A scope that could not work is refused on saving.
    if "locales" in grant and "fields" in grant:
        grant["fields"] = ["note"]
    if "read_view" in grant:
        grant["operations"] = ["read"]
    if set(grant["operations"]) <= {"read"}:
        grant = {key: value for key, value in grant.items() if key not in ("where", "entries")}
    if "read_fields" in grant:
        compared = ["price"] if "where" in grant or "read_where" in grant else []
        grant["read_fields"] = sorted({*grant["read_fields"], *grant.get("fields", ()), *compared})
    if "read_entries" in grant:
        grant["read_entries"] += grant.get("entries", [])
    return grant


class Remit(RuleBasedStateMachine):
    def __init__(self, person, agent, outcomes):
        super().__init__()
        self.example = transaction.atomic()
        self.example.__enter__()
        self.person, self.agent, self.outcomes = person, agent, outcomes
        self.entries, self.proposals, self.digests, self.proposers = {}, {}, {}, {}
        # `agent` holds either the credential's own token, or a task token with the grants in `narrower`.
        self.credential_holder, self.narrower = agent, ()
        self.names = {name: name for name in NAMES}

    def teardown(self):
        faults = list(find_faults())
        transaction.set_rollback(True)
        self.example.__exit__(None, None, None)
        assert faults == []

    @initialize(grant=grants(), first=sent_data)
    def start(self, grant, first):
        self.create("person", first | {("price", ""): 1})
        self.person_publishes(0)
        self.change_the_scope(grant)

    def nested(self, data):
        document = {}
        for (name, locale), value in data.items():
            name = self.names[name]
            document[name] = document.get(name, {}) | {locale: value} if locale else value
        return document

    def pick(self, things, number):
        return list(things.items())[number % len(things)]

    def grants_of(self, who):
        return [] if who == "person" else self.held

    @property
    def held(self):
        return [self.grant, *self.narrower]

    def attempt(self, who, expected, request, tool=None, agent=None, **arguments):
        """Makes the request as `who`. Returns its answer if it went through."""
        before = Version.objects.count(), Event.objects.count()
        agent = agent or self.agent
        if who == "mcp":
            document = call(agent, tool, **arguments)["structuredContent"]
        else:
            document = request(self.person if who == "person" else agent).json()
        assert document.get("code", "ok") == expected, document
        self.outcomes.add(expected)
        if expected != "ok":
            assert (Version.objects.count(), Event.objects.count()) == before
        return document if expected == "ok" else None

    def with_ids(self, grant):
        return grant | {
            key: [self.pick(self.entries, place)[0] for place in grant[key]]
            for key in grant.keys() & {"entries", "read_entries"}
        }

    def scope_of(self, grant):
        named = dict(grant)
        for key in grant.keys() & {"fields", "read_fields"}:
            named[key] = [self.names[name] for name in grant[key]]
        for key in grant.keys() & {"where", "read_where"}:
            named[key] = {f"{self.names['price']}__lt": 5}
        return {"sites": ["shop"], "types": {"item": named}}

    @rule(grant=grants())
    def change_the_scope(self, grant):
        self.grant = self.with_ids(grant)
        address = f"/credentials/{self.credential_holder.credential.id}"
        ok(self.person.patch(address, scope=self.scope_of(self.grant)))

    @precondition(lambda self: len(self.narrower) < 2)
    @rule(grant=grants())
    def take_a_task_token(self, grant):
        grant = self.with_ids(grant)
        expected = reference_model.token_outcome(self.held, grant, self.entries)
        scope = self.scope_of(grant)
        if made := self.attempt("rest", expected, lambda caller: caller.post("/me/tokens", scope=scope)):
            self.agent = Caller(made["token"])
            self.narrower = (*self.narrower, reference_model.token_grant(self.held, grant))
            self.outcomes.add("task token")

    @precondition(lambda self: self.narrower)
    @rule()
    def go_back_to_the_credential(self):
        self.agent, self.narrower = self.credential_holder, ()

    @rule(who=routes, which=picks)
    def read(self, who, which):
        entry_id, entry = self.pick(self.entries, which)
        expected, where = reference_model.read_outcome(self.held, entry), {"id": entry_id}
        if shown := self.attempt(who, expected, lambda caller: caller.get(where), "get_entry", **where):
            data = entry.live if reference_model.is_live_only(self.held) else entry.draft
            assert shown["data"] == self.nested(reference_model.visible(self.held, data))

    @rule(name=st.sampled_from(NAMES))
    def rename_a_field(self, name):
        old = self.names[name]
        self.names[name] = f"{old}x"
        carry_out(
            self.person,
            redefine(
                self.person, "item", lambda fields: fields[old].update(name=f"{old}x", renamed_from=old)
            ),
        )

    @rule(who=routes, kind=st.sampled_from(["add", "label", "default", "drop"]))
    def agent_revises(self, who, kind):
        path = f"{SHOP}/types/item"
        before = ok(self.person.get(path))
        title, *others = before["fields"]
        revised = {
            "add": [title, {"name": f"more_{before['revision']}", "kind": "text"}],
            "label": [title | {"label": f"Title {before['revision']}"}],
            "default": [title | {"default": "a"}],
        }
        sent = before | {"fields": [*revised.get(kind, []), *others]}
        expected = reference_model.revision_outcome(self.held, kind)
        done = self.attempt(
            who, expected, lambda caller: caller.put(path, **sent), "define_type", definition=sent
        )
        after = ok(self.person.get(path))
        if done:
            assert [each["name"] for each in after["fields"]] == [each["name"] for each in sent["fields"]]
        else:
            assert after == before

    @precondition(lambda self: len(self.entries) < 3)
    @rule(who=actors, sent=sent_data)
    def create(self, who, sent):
        data, body = applied({}, sent), self.nested(sent)
        allowed = reference_model.may_create(self.grants_of(who), sent)
        expected = "ok" if allowed else "agent_scope_denied"
        if made := self.attempt(
            who,
            expected,
            lambda caller: caller.post(f"{SHOP}/types/item/entries", data=body),
            "create_entry",
            type="item",
            data=body,
        ):
            self.entries[made["id"]] = Entry(made["id"], data)

    @rule(who=actors, which=picks, version=picks, sent=sent_data, whole=st.booleans())
    def update(self, who, which, version, sent, whole):
        entry_id, entry = self.pick(self.entries, which)
        number, base = self.pick(entry.past, version)
        grants, method = self.grants_of(who), "put" if whole and who != "mcp" else "patch"
        body = {
            "base_version": number,
            "data": self.nested(reference_model.visible(grants, base) | sent if method == "put" else sent),
        }
        expected = reference_model.update_outcome(grants, entry, base, sent, direct=True)
        if self.attempt(
            who,
            expected,
            lambda caller: getattr(caller, method)(f"{SHOP}/entries/{entry_id}", **body),
            "update_entry",
            id=entry_id,
            **body,
        ):
            entry.draft = applied(entry.draft, difference(base, sent))

    @rule(who=actors, which=picks, deleting=st.booleans())
    def delete_or_restore(self, who, which, deleting):
        entry_id, entry = self.pick(self.entries, which)
        expected = reference_model.deletion_outcome(self.grants_of(who), entry, deleting=deleting)
        where, tool = {"id": entry_id}, "delete_entry" if deleting else "restore_entry"
        if self.attempt(
            who,
            expected,
            lambda caller: caller.delete(where) if deleting else caller.post(where, "/restore"),
            tool,
            id=entry_id,
        ):
            entry.deleted = deleting
            if deleting and who == "person":
                entry.live = None

    @rule(which=picks)
    def person_publishes(self, which):
        entry_id, entry = self.pick(self.entries, which)
        self.person.publish({"id": entry_id})
        entry.live = None if entry.deleted else entry.draft

    @rule(who=routes, which=picks, version=picks, sent=sent_data)
    def propose(self, who, which, version, sent):
        entry_id, entry = self.pick(self.entries, which)
        number, base = self.pick(entry.past, version)
        body = {
            "operations": [
                {"op": "update", "entry": entry_id, "base_version": number, "data": self.nested(sent)}
            ],
            "submit": True,
        }
        expected = reference_model.proposed_update_outcome(self.held, entry, base, sent)
        if made := self.attempt(
            who, expected, lambda caller: caller.post(SETS, **body), "propose_changes", **body
        ):
            self.proposals[made["id"]] = Proposal(entry, base, difference(base, sent), self.narrower)
            self.proposers[made["id"]] = self.agent
            self.review(len(self.proposals) - 1)

    def propose_and_publish(self, who, expected, operation):
        """Returns the id of its entry, if it got that far. Until it is published, it changes nothing."""
        body = {"operations": [operation], "submit": True}
        made = self.attempt(
            who, expected, lambda caller: caller.post(SETS, **body), "propose_changes", **body
        )
        if made:
            self.remit_agrees()
            ok(release(self.person, made))
        return made and made["operations"][0]["entry"]

    @precondition(lambda self: len(self.entries) < 3)
    @rule(who=routes, sent=sent_data)
    def propose_an_entry(self, who, sent):
        data, operation = applied({}, sent), {"op": "create", "type": "item", "data": self.nested(sent)}
        allowed = reference_model.may_create(self.held, sent)
        if entry_id := self.propose_and_publish(who, "ok" if allowed else "agent_scope_denied", operation):
            self.entries[entry_id] = Entry(entry_id, data, live=data)

    @rule(who=routes, which=picks, op=st.sampled_from(["delete", "restore", "publish"]))
    def propose_for_a_whole_entry(self, who, which, op):
        entry_id, entry = self.pick(self.entries, which)
        expected = reference_model.whole_entry_outcome(self.held, entry, op)
        if self.propose_and_publish(who, expected, {"op": op, "entry": entry_id}):
            entry.deleted = entry.deleted if op == "publish" else op == "delete"
            entry.live = None if entry.deleted else entry.draft

    @precondition(lambda self: self.proposals)
    @rule(which=picks)
    def review(self, which):
        set_id, proposal = self.pick(self.proposals, which)
        self.digests[set_id] = ok(self.person.get(at({"id": set_id})))["digest"]
        proposal.seen = proposal.standing(self.grant)

    @precondition(lambda self: self.proposals)
    @rule(who=mostly_a_person, which=picks, move=st.sampled_from(["approve", *reference_model.MOVES]))
    def move_a_proposal(self, who, which, move):
        set_id, proposal = self.pick(self.proposals, which)
        who = {"withdraw": "mcp" if who == "rest" else who, "submit": "rest"}.get(move, who)
        body = {"approve": {"digest": self.digests[set_id]}, "request-changes": {"comment": "No"}}.get(
            move, {}
        )
        expected = proposal.move_outcome(self.grant, move, by_agent=who != "person")
        where = at({"id": set_id})
        if self.attempt(
            who,
            expected,
            lambda caller: caller.post(where, f"/{move}", **body),
            "withdraw_change_set",
            self.proposers[set_id],
            id=set_id,
        ):
            proposal.move(move)
            if proposal.status in ("rejected", "withdrawn"):
                self.attempt("person", "wrong_status", lambda caller: release(caller, {"id": set_id}))
                del self.proposals[set_id]

    @precondition(lambda self: self.proposals)
    @rule(who=mostly_a_person, which=picks, with_digest=st.booleans(), regrets=st.booleans())
    def publish_a_proposal(self, who, which, with_digest, regrets):
        set_id, proposal = self.pick(self.proposals, which)
        expected = proposal.publishing_outcome(self.grant, with_digest=with_digest)
        where, before = at({"id": set_id}), replace(proposal.entry)
        body = {"digest": self.digests[set_id]} if with_digest else {}
        if self.attempt(
            who,
            expected if who == "person" else "agent_review_denied",
            lambda caller: caller.post(where, "/publish", **body),
        ):
            self.proposals.pop(set_id).publish()
            self.outcomes.add("published by digest" if with_digest else "published as approved")
            if regrets and proposal.entry != before:
                self.remit_agrees()
                ok(release(self.person, ok(self.person.post(where, "/revert"), 201)))
                proposal.entry.draft, proposal.entry.live = before.draft, before.live
                self.outcomes.add("reverted")

    @rule(
        who=routes,
        which=picks,
        sent=sent_data,
        approves=st.booleans(),
        meanwhile=st.sampled_from(MEANWHILE),
        grant=grants(),
        looks_again=st.booleans(),
    )
    def see_a_proposal_through(self, who, which, sent, approves, meanwhile, grant, looks_again):
        """The rules above in the order that matters, since chance alone seldom lines them up."""
        self.change_the_scope({"operations": ["read", "update"]})
        waiting, entry = len(self.proposals), self.pick(self.entries, which)[1]
        price = entry.draft.get(("price", ""), 0) + 1
        self.propose(who, which, -1, sent | {("price", ""): price})
        if len(self.proposals) == waiting:
            return
        if approves:
            self.move_a_proposal("person", -1, "approve")
        if meanwhile == "another scope":
            self.change_the_scope(grant)
        elif meanwhile:
            # A publication of the proposal's own price is no conflict, so only the digest stands in the way.
            self.update("person", which, -1, {("price", ""): price + (meanwhile == "an edit")}, whole=False)
            if meanwhile == "a publication":
                self.person_publishes(which)
        self.remit_agrees()
        if looks_again:
            self.review(-1)
        self.publish_a_proposal("rest", -1, with_digest=True, regrets=False)
        self.publish_a_proposal(
            "person", -1, with_digest=looks_again or not approves, regrets=bool(which % 2)
        )

    @invariant()
    def remit_agrees(self):
        items = f"{SHOP}/types/item/entries"
        drafts = {
            each["id"]: each
            for each in (*self.person.list(items), *self.person.list(f"{SHOP}/deleted-entries"))
        }
        live = {each["id"]: each["data"] for each in self.person.list(items, view="live")}
        assert {key: (each["data"], each["deleted"], live.get(key)) for key, each in drafts.items()} == {
            key: (
                self.nested(each.draft),
                each.deleted,
                None if each.live is None else self.nested(each.live),
            )
            for key, each in self.entries.items()
        }
        for key, entry in self.entries.items():
            entry.past[drafts[key]["version"]] = entry.draft
        seen = self.agent.get(items).json()
        if reference_model.allows(self.held, "read"):
            expected = reference_model.listed(self.held, self.entries.values())
            assert [each["data"] for each in seen["results"]] == [self.nested(each) for each in expected]
        else:
            assert seen["code"] == "agent_scope_denied"


def test_remit_agrees_with_the_reference_model(operator, make_agent):
    operator.define("item", *FIELDS)
    agent, outcomes = make_agent(item="read"), set()
    run_state_machine_as_test(
        lambda: Remit(operator, agent, outcomes),
        # Shrinking a failure takes minutes, and its steps are printed anyway.
        settings=settings(max_examples=15 * EFFORT, stateful_step_count=30, phases=[Phase.generate]),
    )
    assert outcomes >= {"ok", "agent_scope_denied", "wrong_status", "task token"}


def test_it_agrees_on_every_way_through_review(operator, make_agent):
    operator.define("item", *FIELDS)
    agent, outcomes = make_agent(item="read"), set()
    for number, (meanwhile, approves, looks_again) in enumerate(product(MEANWHILE, *[(False, True)] * 2)):
        remit = Remit(operator, agent, outcomes)
        try:
            remit.start({"operations": ["read"]}, {})
            remit.remit_agrees()
            remit.see_a_proposal_through("mcp", number, {}, approves, meanwhile, remit.grant, looks_again)
            remit.remit_agrees()
        finally:
            remit.teardown()
    assert outcomes >= {"stale_digest", "version_conflict", "agent_review_denied"}
    assert outcomes >= {"published by digest", "published as approved", "reverted"}


def test_it_agrees_on_every_read_limit_of_a_credential_or_a_token(operator, make_agent):
    """Chance alone seldom makes an entry that is hidden."""
    operator.define("item", *FIELDS)
    agent, outcomes, price = make_agent(item="read"), set(), ("price", "")
    whole, cheap = {"operations": ["read", "update", "delete"]}, {"read_where": {"price__lt": 5}}
    live = {"operations": ["read"], "read_view": "live"}
    for own, narrower in [
        (whole, whole | {"read_entries": [0, 2], "entries": [0]}),
        (whole | cheap, whole),
        (whole | cheap, live),
        (live, whole | cheap),
    ]:
        remit = Remit(operator, agent, outcomes)
        try:
            # One is cheap and live, one is cheap only where it is live, and one was never published.
            remit.start(own, {})
            remit.create("person", {price: 2})
            remit.person_publishes(1)
            remit.create("person", {price: 2})
            remit.remit_agrees()
            remit.update("person", 1, -1, {price: 9}, whole=False)
            remit.take_a_task_token(narrower)
            remit.remit_agrees()
            for which, who in enumerate(("rest", "mcp", "rest")):
                remit.read(who, which)
                remit.update(who, which, -1, {price: 9}, whole=False)
                remit.propose_for_a_whole_entry(who, which, "delete")
                remit.remit_agrees()
        finally:
            remit.teardown()
    assert outcomes >= {"ok", "not_found", "invalid", "agent_scope_denied", "task token"}
