"""Limits on change sets, checks and webhooks."""

from cms.checks.models import Check
from cms.core.ids import new_id
from cms.core.models import Site
from cms.webhooks.models import Webhook
from tests.proofs.limits.case import MB, limit
from tests.proofs.limits.environment import fields, fresh_name
from tests.proofs.limits.of_content import words

# No worker runs beside the server, so nothing is ever sent to it.
RECEIVER = "https://receiver.invalid/"


def create(type_name, **data):
    return {"op": "create", "type": type_name, "data": data}


def count_up(entry, number):
    return {"op": "update", "entry": entry, "base_version": "latest", "data": {"integer": number}}


@limit("Operations in a change set", 5000, "OPERATIONS_PER_CHANGE_SET", status=413, far=40, costly=True)
def operations(bench, size):
    return bench.change_set([create(bench.note, integer=n) for n in range(size)], publish=size <= 5000)


@limit("Its rules", 50, "RULES_PER_CHANGE_SET", status=413, far=100)
def rules(bench, size):
    rule = {"op": "update_where", "type": bench.note, "filter": {"integer": -1}, "data": {"integer": 0}}
    return bench.post("change-sets", operations=[rule] * size)


@limit("Its operations, as JSON", 16 * MB, "CHANGE_SET_BYTES", status=413, far=2, slack=5000, costly=True)
def bytes_sent(bench, size):
    halves = [create(bench.note, text=words(size // 20))] * 10
    made = bench.do(bench.post("change-sets", operations=halves if size < 17 * MB else halves[:9]))
    return bench.post(f"change-sets/{made['id']}/operations", operations=halves)


@limit(
    "Items in the lists of its operations", 500_000, "ITEMS_PER_CHANGE_SET", status=413, far=18, costly=True
)
def items(bench, size):
    lengths = [min(10_000, size - start) for start in range(0, size, 10_000)]
    return bench.change_set(
        [create(bench.note, items={"en": [0] * n}) for n in lengths], publish=size <= 500_000
    )


REPEATED = "Defaults that it fills in, and copies of an entry past its sixth operation"


@limit(REPEATED, 64 * MB, "REPEATED_BYTES", status=413, far=30, slack=MB, costly=True)
def defaults(bench, size):
    name = bench.define({"name": "text", "kind": "text", "default": words(MB // 2)})
    return bench.change_set([create(name)] * (2 * size // MB), publish=size < 64 * MB)


@limit(REPEATED, 64 * MB, status=413, far=70, slack=MB, costly=True)
def copies(bench, size):
    entry = bench.add_note(text=words(MB))
    return bench.change_set([count_up(entry, n) for n in range(6 + size // MB)], publish=size < 64 * MB)


TOUCHED = "The entries that it changes: their draft, live and base versions"


@limit(TOUCHED, 128 * MB, "TOUCHED_BYTES", status=413, far=3, slack=2 * MB, costly=True)
def touched(bench, size):
    entries = vars(bench).setdefault("large_entries", [])
    entries += [bench.add_note(json=words(2 * MB - 100)) for _ in range(len(entries), -(-size // (2 * MB)))]
    return bench.change_set(
        [count_up(each, 1) for each in entries[: -(-size // (2 * MB))]], publish=size < 128 * MB
    )


@limit("Characters in its description, or a comment", 10_000, "LongText")
def description(bench, size):
    return bench.post("change-sets", description="d" * size)


@limit("Characters in its description, or a comment", 10_000)
def comment(bench, size):
    return bench.post(f"change-sets/{bench.do(bench.post('change-sets'))['id']}/comments", text="c" * size)


@limit("Seconds for which a preview link works", 7 * 24 * 3600, "_HOUR")
def preview(bench, size):
    made = bench.do(bench.change_set([create(bench.note)], publish=False))
    return bench.post(f"change-sets/{made['id']}/preview", expires_in=size)


def check(bench, kind, types=(), **config):
    return bench.post("checks", name=fresh_name(), kind=kind, types=types, config=config)


def leave_only(model, bench, number, **values):
    site = Site.objects.get(slug=bench.site)
    model.objects.filter(site=site).delete()
    model.objects.bulk_create(model(site=site, name=fresh_name(), **values) for _ in range(number))


@limit("Checks of a site", 200, "CHECKS_PER_SITE", status=413, far=2)
def checks(bench, size):
    leave_only(Check, bench, size - 1, kind="invisible_text", severity="warn")
    return check(bench, "invisible_text")


@limit("Types that a check names", 1000, "CheckChange.types")
def types_of_a_check(bench, size):
    return check(bench, "invisible_text", ["asset"] * size)


@limit("Fields that a check names, and code points that it allows", 500, "FieldsSettings.fields")
def fields_of_a_check(bench, size):
    return check(bench, "invisible_text", fields=["alt"] * size)


@limit("Fields that a check names, and code points that it allows", 500, "Settings.allow")
def code_points(bench, size):
    return check(bench, "invisible_text", allow=[f"U+{each:04X}" for each in range(size)])


@limit("Banned terms, or allowed domains, in a check", 2000, "Settings.terms", far=5)
def terms(bench, size):
    return check(bench, "banned_terms", terms=[f"term{each}" for each in range(size)])


@limit("Banned terms, or allowed domains, in a check", 2000, "Settings.domains", far=5)
def domains(bench, size):
    return check(bench, "link_domains", domains=[f"d{each}.example" for each in range(size)])


@limit("The `percent` of `max_change`", 10**9, "Settings.percent")
def percent(bench, size):
    return check(bench, "max_change", [bench.define(*fields(1, "integer"))], field="f0", percent=size)


@limit("Characters in the judge's rubric", 20_000, "Settings.rubric")
def rubric(bench, size):
    return check(bench, "llm_judge", rubric="r" * size)


@limit("Approval rules of a site", 100, "APPROVAL_RULES_PER_SITE", status=413, far=2)
def approval_rules(bench, size):
    rule = {"types": ["asset"], "approvals": 1, "roles": [], "not_author": True}
    rules = [rule | {"name": f"r{n}"} for n in range(size - 1)]
    Site.objects.filter(slug=bench.site).update(approval_rules=rules, stamp=new_id())
    return bench.post("approval-rules", name="last", types=["asset"])


@limit("Approvals that a rule asks for", 10, "MOST_APPROVALS")
def approvals(bench, size):
    return bench.post("approval-rules", name="many", types=["asset"], approvals=size)


@limit(
    "Types or roles that an approval rule names", 1000, "ApprovalRuleChange.types", "ApprovalRuleChange.roles"
)
def names_in_a_rule(bench, size):
    return bench.post("approval-rules", name="long", types=["asset"] * size, roles=["editor"] * size)


@limit("Webhooks of a site", 50, "WEBHOOKS_PER_SITE", status=413, far=2)
def webhooks(bench, size):
    leave_only(Webhook, bench, size - 1, url=RECEIVER, events=["*"], active=False)
    return bench.post("webhooks", url=RECEIVER, active=False)


@limit("Events that a webhook names", 100, "Events")
def events(bench, size):
    return bench.post("webhooks", url=RECEIVER, active=False, events=["entry.*"] * size)


@limit("Characters in a webhook's URL", 2000, "_LONGEST_URL")
def url(bench, size):
    return bench.post("webhooks", url=RECEIVER.ljust(size, "a"), active=False)
