"""A site's own roles follow its locales."""

from collections.abc import Iterator
from contextlib import contextmanager

from cms.core.errors import EntryInUse
from cms.people.models import CustomRole
from cms.scopes.locale_renaming import scopes_with_renamed_locales
from cms.sites.locale_changes import LocaleChange
from cms.wording import quoted


@contextmanager
def roles_follow_locales(change: LocaleChange) -> Iterator[None]:
    yield
    site = change.before
    for role in CustomRole.objects.filter(site_id=site.id).order_by("name"):
        scope = {"sites": [site.slug], "types": role.types}
        renamed = scopes_with_renamed_locales([scope], site, change.renaming)
        if renamed is None:
            raise EntryInUse(
                f"This would change what the role {quoted(role.label)} may do, since it names a locale that is "
                "dropped. Change the role first.",
                roles=[role.name],
            )
        CustomRole.objects.filter(id=role.id).update(types=renamed[0]["types"])
