"""Erasing a text or an entry throughout a site's history. It is the one exception to immutable versions."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from pydantic import AfterValidator, Field, model_validator

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.core.actor import Actor
from cms.core.errors import ApprovalRequired, EntryInUse, NotFound
from cms.core.events import NewEvent, record_events, register_event
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.core.idempotency import FORM_SENDER
from cms.core.ids import is_id
from cms.core.models import IdempotencyRecord
from cms.core.shapes import Label, Shape, parse
from cms.core.stored_text import stored_texts
from cms.entries.derived.path_index import live_paths
from cms.entries.derived.registry import erase_derived_data, rebuild_derived_data, repair_derived_storage
from cms.entries.models import Entry, Link, Version
from cms.erasure.entry_data import EntryDataEraser
from cms.erasure.files import files_holding, files_named_by
from cms.erasure.jobs import finish_after_commit
from cms.erasure.patterns import TextPattern, strings_in
from cms.erasure.purging import purge
from cms.erasure.report import ErasureReport
from cms.erasure.rewriting import RowRewriter, rows_of_site
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema, invalidate_site_cache, lock_site
from cms.wording import listed, quoted

ERASED = register_event("site.erased", "erased content from the site")
_FEWEST_CHARACTERS = 3
_USERS_NAMED = 25
PATHLESS = "Live pages that have lost their path"


def _validate_text(text: str) -> str:
    if sum(map(str.isalnum, text)) < _FEWEST_CHARACTERS:
        raise ValueError(
            f"Give at least {_FEWEST_CHARACTERS} letters or digits. A shorter text stands everywhere"
        )
    if is_id(text.strip()):
        raise ValueError("That is an id. Erase the entry itself instead")
    return text.strip()


class ErasureRequest(Shape):
    entry: Label | None = Field(None, description="An entry's id. It goes with all its history.")
    text: Annotated[Label, AfterValidator(_validate_text)] | None = Field(
        None, description="It is replaced wherever it stands, in any case."
    )

    @model_validator(mode="after")
    def _one_of_them(self) -> "ErasureRequest":
        if (self.entry is None) == (self.text is None):
            raise ValueError("Give either an entry or a text")
        return self


class Erasure:
    """Making one reads the stored files, so do that before any transaction."""

    def __init__(self, actor: Actor, site: SiteSchema, document: Any) -> None:
        actor.check(Action.ADMINISTER, INSTALLATION)
        request = parse(ErasureRequest, document)
        move_to_a_heavy_process()
        self.actor, self.site, self.entry, self.text = actor, site, request.entry, request.text or ""
        self.files: set[str] = set()
        if self.text:
            own = files_named_by(Version.objects.filter(entry__site=site.id))
            self.others_files = files_named_by(Version.objects.exclude(entry__site=site.id))
            self.files = files_holding(self.text, TextPattern.of_text(self.text), self.others_files - own)

    def dry_run(self) -> ErasureReport:
        """It takes no lock and writes nothing."""
        return self._run(dry_run=True)

    @transaction.atomic
    def carry_out(self) -> ErasureReport:
        self.site = lock_site(self.actor, self.site.slug, exclusive=True)
        report = self._run(dry_run=False)
        counts = {"erased": "entry" if self.entry else "text", "records": report.total}
        record_events(NewEvent(ERASED, self.actor.author, self.site.id, details=counts))
        invalidate_site_cache(self.site.id)
        leave_no_trace(self.files)
        return report

    def _run(self, *, dry_run: bool) -> ErasureReport:
        report = ErasureReport()
        if self.entry:
            self._erase_entry(self.entry, report, dry_run)
        else:
            self._erase_text(report, dry_run)
        report.add("Files, with their renditions", len(self.files - self.others_files))
        report.add("Files that another asset or site has too", len(self.files & self.others_files), left=True)
        return report

    def _erase_text(self, report: ErasureReport, dry_run: bool) -> None:
        pattern = TextPattern.of_text(self.text)
        rewriter = RowRewriter(
            pattern, report, dry_run, EntryDataEraser(self.site, self.text, pattern, self.files)
        )
        for table in stored_texts():
            rewriter.rewrite(table, rows_of_site(table, self.site.id))
        if not dry_run:
            citing = Link.objects.filter(target__id__in_list=rewriter.changed_entries).exclude(
                target_field=""
            )
            stale = {*rewriter.changed_entries, *citing.values_list("entry_id", flat=True)}
            had = live_paths(stale)
            rebuild_derived_data(self.site, Entry.objects.filter(id__in_list=stale))
            report.add(PATHLESS, len({entry_id for entry_id, _ in had - live_paths(stale)}), left=True)

    def _erase_entry(self, entry_id: str, report: ErasureReport, dry_run: bool) -> None:
        self._check_can_go(entry_id)
        versions = Version.objects.filter(entry_id=entry_id)
        self.files = files_named_by(versions)
        self.others_files = (
            files_named_by(Version.objects.exclude(entry_id=entry_id)) if self.files else set()
        )
        held = [
            *versions.values_list("data", flat=True),
            *(
                [part for *_, part in payload.get("values", ())]
                for payload in ChangeOperation.objects.filter(entry_id=entry_id).values_list(
                    "payload", flat=True
                )
            ),
        ]
        lines = {line.strip() for text in strings_in(held, keys=False) for line in text.splitlines()}
        quotable = [
            line for line in lines if sum(map(str.isalnum, line)) >= _FEWEST_CHARACTERS and not is_id(line)
        ]
        rewriter = RowRewriter(TextPattern.of_lines(quotable), report, dry_run)
        for table in stored_texts():
            rows = rows_of_site(table, self.site.id)
            own = Q(**{table.entry: entry_id}) if table.entry else Q(pk__in=[])
            if table.entry:
                report.add(table.noun, rows.filter(own).count())
            if table.quoting:
                quoting = rows.filter(table.quoting([entry_id])).exclude(own)
                rewriter.rewrite(table, quoting)
        if not dry_run:
            purge_entries([entry_id])

    def _check_can_go(self, entry_id: str) -> None:
        entry = Entry.objects.filter(site=self.site.id, id=entry_id).first()
        if entry is None:
            if ChangeOperation.objects.filter(change_set__site=self.site.id, entry_id=entry_id).exists():
                return
            raise NotFound(f"The site {quoted(self.site.slug)} has no entry {quoted(entry_id)}.")
        links = Link.objects.filter(target=entry_id).exclude(entry=entry_id).order_by("entry_id")
        if users := list(links.values_list("entry_id", flat=True).distinct()[:_USERS_NAMED]):
            raise EntryInUse(
                f"This entry is in use by {listed(users)}. Remove those references and facts first, in draft and live.",
                entry=entry_id,
                used_by=[{"id": each} for each in users],
            )
        if entry.live_id and self.site.rules_for([self.site.types_by_id[entry.content_type_id].name]):
            raise ApprovalRequired(
                "This entry is live, and taking it down needs approval. Have it unpublished first."
            )


def purge_entries(entry_ids: Sequence[str]) -> None:
    """With every row that belongs to them. The caller holds their site's lock."""
    purge_operations(ChangeOperation.objects.filter(entry_id__in_list=entry_ids))
    erase_derived_data(Entry.objects.filter(id__in_list=entry_ids))
    for table in stored_texts():
        if table.entry:
            column = "entry__id" if table.model._meta.get_field(table.entry).is_relation else table.entry
            # Nothing else points at a version, and its entry goes below.
            if table.model is not Version:
                purge(table.model._base_manager.filter(**{f"{column}__in_list": entry_ids}))
    purge(Entry._base_manager.filter(id__in_list=entry_ids))


def purge_operations(operations: QuerySet[ChangeOperation]) -> None:
    for set_id, count in operations.values_list("change_set").annotate(count=Count("id")):
        ChangeSet.objects.filter(id=set_id).update(operation_count=F("operation_count") - count)
    purge(operations)


def leave_no_trace(files: set[str]) -> None:
    # The admin keeps its answers to forms for a while. They are encrypted, so they cannot be searched.
    IdempotencyRecord.objects.filter(actor_id=FORM_SENDER).delete()
    # A full-text index keeps words long after the drafts that held them.
    repair_derived_storage()
    finish_after_commit(files)
