"""Grants follow a site's locales."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from agents.credentials.models import Credential, TaskToken
from cms.core.errors import EntryInUse
from cms.scopes.locale_renaming import scopes_with_renamed_locales
from cms.sites.locale_changes import LocaleChange
from cms.wording import listed


@contextmanager
def grants_follow_locales(change: LocaleChange) -> Iterator[None]:
    yield
    site, renaming, stuck = change.before, change.renaming, []
    for credential in Credential.objects.filter(revoked_at=None).order_by("id").select_for_update():
        scopes = scopes_with_renamed_locales([credential.scope], site, renaming)
        if scopes is None:
            stuck.append(credential.name)
        elif scopes[0] != credential.scope:
            Credential.objects.filter(id=credential.id).update(scope=scopes[0])
    if stuck:
        raise EntryInUse(
            f"This would change what {listed(stuck)} may do: a condition of its scope reads a locale that is "
            "dropped, or its `locales` would mean something else in one of its sites. Change that scope first.",
            credentials=stuck,
        )
    for token in TaskToken.objects.filter(expires_at__gt=timezone.now()):
        scopes = scopes_with_renamed_locales(token.scopes, site, renaming)
        if scopes is None:
            TaskToken.objects.filter(id=token.id).update(expires_at=timezone.now())
        elif scopes != token.scopes:
            TaskToken.objects.filter(id=token.id).update(scopes=scopes)
