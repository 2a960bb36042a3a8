"""Renaming or dropping a locale is a revision of each type, so that versions are converted as they are read."""

from cms.core.actor import Author
from cms.core.events import NewEvent, record_events
from cms.definitions.actions import REVISED
from cms.schema.definition import Definition
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.models import ContentType, Revision
from cms.schema.site_schema import SiteSchema


def localized_field_ids(content_type: Definition) -> list[str]:
    """With those that were dropped, since a revert can bring them back."""
    revisions = Revision.objects.filter(content_type=content_type.id).order_by("number")
    is_localized = {
        field["id"]: field.get("localized")
        for definition in revisions.values_list("definition", flat=True)
        for field in definition["fields"]
    }
    return [field_id for field_id, localized in is_localized.items() if localized]


def save_locale_revision(site: SiteSchema, old: Definition, renaming: LocaleRenaming, author: Author) -> None:
    """The caller holds the site's lock alone, renews its stamp, and rebuilds derived data."""
    number = old.revision + 1
    ContentType.objects.filter(id=old.id).update(revision=number)
    Revision.objects.create(
        content_type_id=old.id,
        number=number,
        definition=renaming.definition(old.stored),
        reshape={"locales": dict(renaming.names), "fields": localized_field_ids(old)},
        **author.columns(),
    )
    record_events(NewEvent(REVISED, author, site.id, old.id, details={"revision": number}))
