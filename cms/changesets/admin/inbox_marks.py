"""Which of the inbox's change sets have failed checks or conflicts, as things stand now."""

from collections.abc import Collection

from cms.changesets.admin.review_cache import MIN_OPERATIONS_TO_CACHE, get_diff_layout
from cms.changesets.models import UNFINISHED
from cms.changesets.queries import ChangeSetReader
from cms.changesets.visibility import visible_change_sets
from cms.core import limits
from cms.core.actor import Actor
from cms.schema.site_schema import SiteSchema
from cms.wording import counted

# Each set is simulated. One page spends on that no more than two of the largest sets would take.
_MOST_OPERATIONS = 2 * limits.OPERATIONS_PER_CHANGE_SET
_MOST_BYTES = 2 * limits.CHANGE_SET_BYTES
_CHECK_MARKS = {
    "failed": ("Checks failed", "bad"),
    "error": ("A check could not run", "bad"),
    "running": ("Checks running", "info"),
}


def inbox_marks(actor: Actor, site: SiteSchema, ids: Collection[str]) -> dict[str, list[tuple[str, str]]]:
    """Badges, each a label and a tone, by change set."""
    found = visible_change_sets(actor, site).filter(id__in=ids, status__in=UNFINISHED, operation_count__gt=0)
    marks, operations, size = {}, 0, 0
    for key, count, weight in found.order_by("operation_count").values_list("id", "operation_count", "size"):
        if operations + count > _MOST_OPERATIONS or size + weight > _MOST_BYTES:
            marks[key] = [("Open to check", "")]
            continue
        operations, size = operations + count, size + weight
        # A large set's layout is kept, so opening it from here does not simulate it again.
        review = (
            get_diff_layout(actor, site, key, use_cache=True).review
            if count > MIN_OPERATIONS_TO_CACHE
            else ChangeSetReader(actor, site, key)
        )
        marks[key] = [(counted(len(review.problems), "conflict"), "bad")] if review.problems else []
        if any(each.missing for each in review.rule_tallies):
            marks[key].append(("Needs approval", "warn"))
        if review.checks.status in _CHECK_MARKS:
            marks[key].append(_CHECK_MARKS[review.checks.status])
    return marks
