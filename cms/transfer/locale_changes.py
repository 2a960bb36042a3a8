"""What imports remember follows a site's locales, so that the next one still applies only what has changed."""

from collections.abc import Iterator
from contextlib import contextmanager

from cms.entries.models import Entry
from cms.entries.reading.chunks import in_chunks
from cms.schema.locale_renaming import LocaleRenaming
from cms.sites.locale_changes import LocaleChange
from cms.transfer.loading.previous_import import Digests, ImportState
from cms.transfer.models import ImportedEntry


@contextmanager
def imports_follow_locales(change: LocaleChange) -> Iterator[None]:
    yield
    types = [each.id for each in change.before.types.values() if any(f.localized for f in each.fields)]
    for entry_ids in in_chunks(Entry.objects.filter(content_type__in=types)):
        rows = list(ImportedEntry.objects.filter(entry_id__in=entry_ids))
        for row in rows:
            state = ImportState.load(row.memory)
            state.draft, state.live = (_renamed(each, change.renaming) for each in (state.draft, state.live))
            row.memory = state.stored()
        ImportedEntry.objects.bulk_update(rows, ["memory"], batch_size=200)


def _renamed(digests: Digests, renaming: LocaleRenaming) -> Digests:
    rows = renaming.paths((*path.partition(" ")[::2], digest) for path, digest in digests.items())
    return {f"{field} {locale}".rstrip(): digest for field, locale, digest in rows}
