"""New links that would go live and lead to nothing live."""

from collections.abc import Iterator

from cms.entries.links import find_links
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.findings import Finding, going_live
from cms.schema.facts import LINKED
from cms.wording import quoted


def link_findings(batch: WriteBatch) -> Iterator[Finding]:
    new = []
    for state, live in going_live(batch):
        fields = state.content_type.fields
        old = set(find_links(fields, state.was_live.data)) if state.was_live else set()
        new += [(state, use) for use in dict.fromkeys(find_links(fields, live.data)) if use not in old]
    # A link in text is delivered as its words until its target is live.
    new = [(state, use) for state, use in new if use.target_field != LINKED]
    batch.targets.load(use.target for _, use in new)
    for state, use in new:
        name = state.content_type.by_id[use.field].name
        target, moved = batch.targets.get(use.target), batch.states.get(use.target)
        # Without its parent, a page has no place in the tree and no path.
        may_pass = state.content_type.by_id[use.field] is not state.content_type.parent_field
        cited = target.content_type.by_id.get(use.target_field) if target else None
        is_live = moved.live is not None if moved else bool(target and target.is_live)
        if target is None or (target.deleted and not is_live):
            message = f"{quoted(name)} points at {quoted(use.target)}, which is deleted."
            yield Finding("dangling", message, state.id, name, overridable=may_pass, target=use.target)
        elif use.target_field and not (cited and cited.is_fact and target.content_type.entity):
            message = f"{quoted(name)} cites a fact that no longer exists."
            yield Finding("dangling", message, state.id, name, target=use.target)
        elif not is_live:
            message = f"{quoted(name)} points at {quoted(use.target)}, which is not live. Publish that too."
            yield Finding("not_live", message, state.id, name, overridable=may_pass, target=use.target)
