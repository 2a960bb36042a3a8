"""Storing places, and the live paths that entries leave behind."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cms.core.db.sql import delete_rows, insert_rows
from cms.entries.models import LIVE
from cms.entries.paths.models import EntryPlace, FormerPath, path_hash
from cms.entries.paths.planning import PathPlan

_PLACE = ("entry_id", "view", "locale", "site_id", "parent_id", "own_path", "ancestors", "path", "path_hash")
_FORMER = ("path_hash", "site_id", "locale", "path", "entry_id")


def store_plan(site_id: int, plan: PathPlan, *, keep_former: bool = True) -> None:
    if plan.before:
        EntryPlace.objects.filter(entry__id__in_list=plan.before, view=plan.view).delete()
    insert_rows(EntryPlace, _PLACE, _rows(site_id, plan))
    if keep_former and plan.view == LIVE:
        store_former_paths(site_id, ((entry_id, locale, path) for entry_id, locale, path, _ in plan.moves()))


def store_former_paths(site_id: int, paths: Iterable[tuple[str, str, str]]) -> None:
    """Each is an entry's id, a locale and a path, which from now on leads to that entry and no other."""
    rows = {(path_hash(path), site_id, locale): (path, entry_id) for entry_id, locale, path in paths}
    delete_rows(FormerPath, _FORMER[:3], list(rows))
    insert_rows(FormerPath, _FORMER, (key + rest for key, rest in rows.items()))


def rename_locales(site_id: int, names: Mapping[str, str | None]) -> None:
    """A locale whose new name is None is dropped."""
    for model in (EntryPlace, FormerPath):
        rows = model.objects.filter(site=site_id)
        rows.filter(locale__in=[old for old, new in names.items() if not new]).delete()
        # In two steps, since two locales may swap their names.
        renamed = {old: new for old, new in names.items() if new}
        for number, old in enumerate(renamed):
            rows.filter(locale=old).update(locale=str(number))
        for number, new in enumerate(renamed.values()):
            rows.filter(locale=str(number)).update(locale=new)


def _rows(site_id: int, plan: PathPlan) -> Iterator[tuple[Any, ...]]:
    for entry_id, ((parent, own_paths), ancestors, paths) in plan.after.items():
        above = " ".join(ancestors)
        for locale, own_path in own_paths.items():
            path = paths.get(locale)
            yield (
                entry_id,
                plan.view,
                locale,
                site_id,
                parent,
                own_path,
                above,
                path,
                path and path_hash(path),
            )
