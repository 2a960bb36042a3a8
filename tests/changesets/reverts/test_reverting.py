from cms.changesets.models import ChangeSetReversal
from cms.changesets.reverts.definitions import plan_definitions
from cms.changesets.reverts.planning import plan_reversal
from cms.schema.site_schema import get_site
from tests.api_client import ok, problem
from tests.change_sets import at, carry_out, propose, redefine, release, update
from tests.conftest import SETUP


def revert(person, change_set):
    reverting = ok(person.post(at(change_set), "/revert"), 201)
    assert (reverting["status"], reverting["reverts"]) == ("submitted", change_set["id"])
    return ok(release(person, reverting))


def state(person, entry):
    draft, live = ok(person.get(entry)), person.get(entry, view="live")
    return None if draft["deleted"] else draft["data"], live.json()[
        "data"
    ] if live.status_code == 200 else None


def test_a_revert_takes_back_every_kind_of_operation(editor):
    changed, gone, hidden = (editor.publish(editor.create("product", name=name, price=5)) for name in "ABC")
    shown, back = editor.create("product", name="D"), ok(editor.delete(editor.create("product", name="E")))
    entries = [changed, gone, hidden, shown, back]
    before = [state(editor, each) for each in entries]
    published = carry_out(
        editor,
        update(changed, price=None, description={"de": "Neu"}),
        update(gone, price=6),
        {"op": "delete", "entry": gone["id"]},
        {"op": "unpublish", "entry": hidden["id"]},
        {"op": "publish", "entry": shown["id"]},
        {"op": "restore", "entry": back["id"]},
        {"op": "create", "type": "product", "data": {"name": "F"}},
    )
    assert all(state(editor, each) != was for each, was in zip(entries, before, strict=True))

    assert revert(editor, published)["kept"] == []
    assert [state(editor, each) for each in entries] == before
    assert state(editor, {"id": published["operations"][-1]["entry"]}) == (None, None)
    assert [ok(editor.get(each))["status"] for each in (changed, gone, shown)] == ["live", "live", "draft"]


def test_a_revert_gives_draft_and_live_each_its_own_old_value(editor, price_bot, live_mug):
    published = ok(release(editor, propose(price_bot, update(editor.update(live_mug, price=13), price=14))))
    revert(editor, published)
    assert [each["price"] for each in state(editor, live_mug)] == [13, 12.5]


def test_what_someone_changed_since_is_kept_and_listed(editor, live_mug):
    published = carry_out(editor, update(live_mug, price=14, name="Sale mug"))
    editor.publish(editor.update(live_mug, price=20, cost=4))
    kept = revert(editor, published)["kept"]
    assert [(each["entry"], each["field"]) for each in kept] == [(live_mug["id"], "price")]
    assert state(editor, live_mug) == ({"name": "Mug", "sku": "MUG", "price": 20, "cost": 4},) * 2


def test_a_created_entry_that_is_now_in_use_stays(editor, live_mug):
    published = carry_out(editor, {"op": "create", "type": "category", "data": {}}, update(live_mug, price=1))
    category = published["operations"][0]["entry"]
    editor.update(live_mug, category=category)
    assert [each["entry"] for each in revert(editor, published)["kept"]] == [category]
    assert editor.data(live_mug, view="live")["price"] == 12.5


def test_a_set_is_reverted_only_once(editor, live_mug):
    published = carry_out(editor, update(live_mug, price=14))
    revert(editor, published)
    problem(editor.post(at(published), "/revert"), 409, "wrong_status")


def test_a_plan_for_only_some_entries_has_them_sorted_and_defines_nothing(operator):
    entries = [operator.create("product", name=name) for name in "ABC"]
    relabel = redefine(operator, "product", lambda fields: fields["name"].update(label="N"))
    published = carry_out(operator, relabel, *(update(each, price=1) for each in entries))
    site, ids = get_site(SETUP, "shop"), [each["id"] for each in entries]
    reversal = ChangeSetReversal(reverts_id=published["id"])
    revisions, _ = plan_definitions(SETUP, site, reversal)

    def planned(**only):
        checked = plan_reversal(SETUP, site, reversal, revisions, **only).new_operations.checked
        return [checked[index][2] for index in sorted(checked)]

    assert (planned(), planned(only=ids[:0:-1])) == ([None, *ids], ids[1:])
