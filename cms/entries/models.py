from django.db import models
from django.db.models import F, Q

from cms.core.actor import Actor
from cms.core.columns import ExactText, JsonText
from cms.core.models import AppendOnlyModel, Site, UUIDModel
from cms.entries.long_values import VersionDataField
from cms.entries.querysets import (
    EntryQuerySet,
    LinkQuerySet,
    PublicationQuerySet,
    ValueQuerySet,
    VersionQuerySet,
)
from cms.entries.text_keys import KEY_CHARACTERS
from cms.entries.view_field import BOTH, ViewField
from cms.schema.models import ContentType

RUN_COLUMNS = ("run_id", "started_by_id", "started_by_name")
RunValues = tuple[str | None, str | None, str | None]
NO_RUN: RunValues = (None, None, None)


class DraftOrLive(models.TextChoices):
    DRAFT = "draft"
    LIVE = "live"


# Plain strings for loops over many entries, where looking up an enum's member is slow.
DRAFT, LIVE = DraftOrLive.values


def version_id(entry_id: str, number: int) -> str:
    """A pointer tells its version's number without a join, and no number can be written twice."""
    return f"{entry_id}/{number}"


def version_number(pointer: str | None) -> int | None:
    return int(pointer.rpartition("/")[2]) if pointer else None


class Entry(UUIDModel):
    site = models.ForeignKey(Site, models.PROTECT, db_index=False)
    content_type = models.ForeignKey(ContentType, models.PROTECT, db_index=False)
    # No constraint: SQLite would check it by reading every entry for each version that a create inserts.
    draft = models.ForeignKey(
        "Version", models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    live = models.ForeignKey(
        "Version", models.PROTECT, related_name="+", db_index=False, db_constraint=False, null=True
    )
    # Whether the draft is deleted. The live version may still be up.
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    published_at = models.DateTimeField(null=True)
    # Set once: when it first went live, here or in the source that it was imported from.
    first_published_at = models.DateTimeField(null=True)
    # Whether locales of it were ever published or taken down apart. An update then puts up no locale that waits.
    published_by_locale = models.BooleanField(db_default=False)

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        indexes = [
            models.Index(fields=["content_type", "id"], name="entry_by_type"),
            models.Index(fields=["content_type", "updated_at", "id"], name="entry_by_update"),
            models.Index(fields=["content_type", "published_at", "id"], name="entry_by_publishing"),
            models.Index(
                fields=["content_type", "first_published_at", "id"], name="entry_by_first_publishing"
            ),
            models.Index(fields=["site", "id"], name="entry_deleted", condition=Q(deleted=True)),
            # For counts. They hold no id, which makes them a tenth of the size.
            models.Index(fields=["content_type"], name="entry_in_drafts", condition=Q(deleted=False)),
            models.Index(fields=["content_type"], name="entry_in_live", condition=Q(live__isnull=False)),
            # For the statuses `draft` and `changed`, which few entries have.
            models.Index(
                fields=["content_type", "id"], name="entry_not_live", condition=Q(live__isnull=True)
            ),
            models.Index(
                fields=["content_type", "id"],
                name="entry_changed",
                condition=Q(live__lt=F("draft")) | Q(live__gt=F("draft")),
            ),
        ]


class MadeInRun(models.Model):
    """The agent's run in which it was made, if any, and whoever started that or ran `remit import`."""

    run_id = ExactText(max_length=36, null=True)
    started_by_id = ExactText(max_length=200, null=True)
    started_by_name = ExactText(max_length=150, null=True)

    class Meta:
        abstract = True

    @property
    def run(self) -> RunValues:
        return self.run_id, self.started_by_id, self.started_by_name


def run_of(actor: Actor) -> RunValues:
    starter = actor.started_by
    return actor.run_id, starter.id if starter else None, starter.name if starter else None


class Version(AppendOnlyModel, MadeInRun):
    id = ExactText(primary_key=True, max_length=48)
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    parent = models.PositiveIntegerField(null=True)
    operation = models.CharField(max_length=10)
    revision = models.PositiveIntegerField()
    deleted = models.BooleanField(default=False)
    # Made from the live version to be published, and never the draft.
    live_only = models.BooleanField(default=False)
    # [field id, locale] pairs that differ from the parent.
    changed = JsonText()
    message = models.TextField(blank=True)
    change_set_id = ExactText(max_length=36, null=True)
    call_id = ExactText(max_length=36, null=True)
    size = models.PositiveIntegerField()
    # Keyed by field id. It leaves only through `serialize_entry`.
    data = VersionDataField()

    objects = VersionQuerySet.as_manager()  # type: ignore[misc, assignment]

    class Meta:
        indexes = [
            models.Index(fields=["entry", "number"], name="version_by_entry"),
            models.Index(fields=["author_id", "at"], name="version_by_author"),
            models.Index(fields=["call_id"], name="version_by_call", condition=Q(call_id__isnull=False)),
            models.Index(
                fields=["change_set_id"], name="version_by_set", condition=Q(change_set_id__isnull=False)
            ),
        ]


class LongValue(models.Model):
    """A piece of JSON that versions of one entry share. See `cms.entries.long_values`."""

    # The hash of the entry's id and the text.
    id = ExactText(primary_key=True, max_length=32)
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="+", db_index=False, db_constraint=False)
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["entry"], name="long_value_by_entry")]


class Publication(UUIDModel, AppendOnlyModel):
    """One move of an entry's live pointer, from one version number to another."""

    entry = models.ForeignKey(Entry, models.PROTECT, related_name="publications", db_index=False)
    before = models.PositiveIntegerField(null=True)
    after = models.PositiveIntegerField(null=True)
    automatic = models.BooleanField(default=False)
    change_set_id = ExactText(max_length=36, null=True)

    objects = PublicationQuerySet.as_manager()  # type: ignore[misc, assignment]

    class Meta:
        indexes = [
            models.Index(fields=["entry", "id"], name="publication_by_entry"),
            models.Index(
                fields=["change_set_id"], name="publication_by_set", condition=Q(change_set_id__isnull=False)
            ),
        ]


class Value(models.Model):
    """One item of a field in an entry's draft or live version, for filters, sorting and `unique`.

    An absent value has a row with neither number nor text, so that it is found by index too.
    """

    pk = models.CompositePrimaryKey("entry", "field", "locale", "view", "position")
    entry = models.ForeignKey(
        Entry, models.DO_NOTHING, related_name="values", db_index=False, db_constraint=False
    )
    view = ViewField(max_length=5)
    field = ExactText(max_length=16)
    locale = ExactText(max_length=35)
    position = models.IntegerField()
    number = models.FloatField(null=True)
    # What is compared and sorted: see `text_key`.
    text = ExactText(max_length=KEY_CHARACTERS, null=True)
    # The text as it was written, unless `text` is just that.
    long_text = models.TextField(null=True)  # noqa: DJ001
    # Its claims to a unique value, in the draft and in the live version.
    draft_hash = ExactText(max_length=32, null=True)
    live_hash = ExactText(max_length=32, null=True)
    # For a slug or an address with capitals, the hash of its lower case. Older entries may share one.
    caseless_hash = ExactText(max_length=32, null=True)

    objects = ValueQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["field", "view", "locale", "number", "entry"],
                name="value_by_number",
                condition=Q(text__isnull=True),
            ),
            models.Index(
                fields=["field", "view", "locale", "text", "entry"],
                name="value_by_text",
                condition=Q(text__isnull=False),
            ),
            models.Index(
                fields=["caseless_hash"],
                name="value_by_caseless_hash",
                condition=Q(caseless_hash__isnull=False),
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["draft_hash"], name="one_draft_holds_a_value", condition=Q(draft_hash__isnull=False)
            ),
            models.UniqueConstraint(
                fields=["live_hash"], name="one_live_holds_a_value", condition=Q(live_hash__isnull=False)
            ),
        ]


class Link(models.Model):
    """A field of an entry's draft or live version refers to `target`, or cites its `target_field`."""

    pk = models.CompositePrimaryKey("entry", "field", "view", "target", "target_field")
    entry = models.ForeignKey(
        Entry, models.DO_NOTHING, related_name="links", db_index=False, db_constraint=False
    )
    content_type = models.ForeignKey(
        ContentType, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    view = ViewField(max_length=5)
    field = ExactText(max_length=16)
    target = models.ForeignKey(
        Entry, models.DO_NOTHING, related_name="uses", db_index=False, db_constraint=False
    )
    target_field = ExactText(max_length=80, blank=True)

    objects = LinkQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["target", "entry"], name="link_by_target")]

    @property
    def views(self) -> tuple[str, ...]:
        return (DRAFT, LIVE) if self.view == BOTH else (self.view,)
