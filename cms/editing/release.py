"""What publishing some entries would put live, who wrote it, and what stands in the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from cms.admin.titles import reviewed_title, titles_in
from cms.core.actor import Actor
from cms.core.ids import ids_in
from cms.editing.cards import Card, card_of, cards_of
from cms.editing.pending import AgentEdit, agent_edits
from cms.entries.actions import rehearse
from cms.entries.links import uses_in
from cms.entries.models import View
from cms.entries.reading.comparing import ChangedPart, changed_parts
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.writes import Publish
from cms.entries.writing.going_live import Finding, all_findings
from cms.media.admin.shown_files import ShownFile, files_to_show
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True)
class Going:
    """One entry of a release."""

    draft: Snapshot
    card: Card
    title: str
    files: list[ShownFile]
    parts: list[ChangedPart]
    edits: list[AgentEdit]

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(edit.version.author_name for edit in self.edits))

    @property
    def parts_with_agents(self) -> list[tuple[ChangedPart, list[str]]]:
        return [
            (part, sorted({edit.version.author_name for edit in self.edits if part.path in edit.paths}))
            for part in self.parts
        ]


class Release:
    def __init__(self, actor: Actor, site: SiteSchema, chosen: Sequence[Snapshot]) -> None:
        drafts = [each for each in chosen if each.live_version != (None if each.deleted else each.version)]
        self.unchanged = len(chosen) - len(drafts)
        live = load_snapshots(actor, site, [draft.id for draft in drafts], View.LIVE)
        edits = agent_edits(actor, drafts, live)
        before = {key: each.data for key, each in live.items()}
        files = files_to_show(
            actor, site, {each.id: (each.content_type, before.get(each.id), each.data) for each in drafts}
        )
        going = [
            Going(
                draft,
                card_of(actor, site, draft),
                reviewed_title(actor, site, draft.content_type, before.get(draft.id), draft.data),
                files[draft.id],
                []
                if draft.deleted
                else changed_parts(actor, site, draft.content_type, before.get(draft.id), draft.data),
                edits.get(draft.id, []),
            )
            for draft in drafts
        ]
        self.entries = sorted(going, key=lambda each: not each.edits)
        self.titles = titles_in(actor, site, (part for each in going for part in each.parts))
        self.by_agents = len(edits)

        batch = rehearse(actor, site, [Publish(draft.id, draft.version) for draft in drafts])
        self.findings = [
            *(
                Finding(problem.code, problem.detail, drafts[index].id, overridable=False)
                for index, problem in batch.problems.items()
            ),
            # A slow check that has not been asked yet is asked when the button is pressed.
            *(finding for finding in all_findings(batch, None) if not finding.finish),
        ]
        used = {use.target for draft in drafts for use in uses_in(draft.content_type.fields, draft.data)}
        named = ids_in(" ".join(finding.message for finding in self.findings))
        self.cards = cards_of(actor, site, {*used, *named}) | {each.card.id: each.card for each in going}
        # What these entries use and visitors could not yet see.
        outside = sorted(used - {draft.id for draft in drafts})
        self.not_live = [key for key in outside if key in self.cards and self.cards[key].status == "draft"]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "block"]

    @property
    def can_go(self) -> bool:
        return bool(self.entries) and all(finding.overridable for finding in self.blocking)
