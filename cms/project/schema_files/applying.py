"""Bringing a site to what its files say. The actions decide what is allowed, and a trial is the same, rolled back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from cms.core.actor import Actor
from cms.core.errors import Invalid, VersionConflict
from cms.core.locks.heavy_work import prefer_a_copy
from cms.core.locks.restartable import restartable
from cms.core.strict_json import same_json
from cms.people.members import lock_roles
from cms.permissions.resources import INSTALLATION, Action
from cms.project.schema_files.folder import (
    DELIVERY,
    SITE,
    Document,
    SchemaFile,
    SchemaFolder,
    about_file,
    check_keys,
)
from cms.project.schema_files.report import SchemaStep, changed_values
from cms.project.schema_files.settings_kinds import SETTINGS_KINDS, SettingsKind
from cms.project.schema_files.type_files import apply_types
from cms.project.schema_files.variables import variable_in, with_variables
from cms.schema.definition import Definition
from cms.schema.presentation import WEBSITE_ADDRESSES
from cms.schema.site_schema import SiteSchema, get_site, load_site_unchecked, lock_site
from cms.sites.actions import SiteChange, create_site, update_site
from cms.sites.delivery import delivery_document
from cms.sites.queries import site_document
from cms.wording import listed, quoted

# Types may name locales, and the site's other settings may name types.
_BEFORE_TYPES = ("locales", "rename_locales", "drop_locales", "fallback_locales", "fallbacks")
_AFTER_REVIEW = "It depends on what the change set revises. Apply again once that is published."


@dataclass(frozen=True)
class AppliedSchema:
    steps: list[SchemaStep]
    change_set: str | None

    @property
    def differs(self) -> bool:
        return any(each.outcome != "note" for each in self.steps)


@restartable
def apply_schema(
    actor: Actor,
    slug: str,
    folder: SchemaFolder,
    *,
    create: bool = False,
    delete: bool = False,
    dry_run: bool = False,
    shown: Sequence[SchemaStep] | None = None,
) -> AppliedSchema:
    """With `shown`, the steps of a trial, it does those or nothing."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    if dry_run:
        prefer_a_copy()
    with transaction.atomic():
        application = _Application(actor, slug, folder)
        if create and load_site_unchecked(slug) is None:
            create_site(actor, {"slug": slug})
            application.steps.append(SchemaStep("add", f"site {quoted(slug)}"))
        # Changing a role takes this before the site's lock, so taking it later could deadlock with that.
        lock_roles(actor, slug)
        if not dry_run:
            lock_site(actor, slug, exclusive=True)
        applied = application.run(delete=delete)
        if shown is not None and applied.steps != list(shown):
            raise VersionConflict(
                "The site has changed since that was shown, so nothing was applied. Try again."
            )
        transaction.set_rollback(dry_run)
    return applied


class _Application:
    def __init__(self, actor: Actor, slug: str, folder: SchemaFolder) -> None:
        self.actor, self.slug, self.folder = actor, slug, folder
        self.steps: list[SchemaStep] = []
        # The types as the change set would leave them, and the names that mean something else until then.
        self.revised: list[Definition] = []
        self.unsettled: set[str] = set()

    @property
    def site(self) -> SiteSchema:
        return get_site(self.actor, self.slug)

    def run(self, *, delete: bool) -> AppliedSchema:
        self._site_settings(before_types=True)
        types = apply_types(self.actor, self.site, self.folder.named["types"])
        self.steps += types.steps
        for each in types.waiting:
            self.revised.append(each.new)
            changed = {difference.field_id for difference in each.differences}
            fields = (*(each.old.fields if each.old else ()), *each.new.fields)
            self.unsettled |= {field.name for field in fields if field.id in changed}
        self._site_settings(before_types=False)
        self._delivery()
        for kind in SETTINGS_KINDS:
            self._add_and_change(kind)
        for kind in reversed(SETTINGS_KINDS):
            self._remove(kind(self.actor, self.site), delete=delete)
        return AppliedSchema(self.steps, types.change_set)

    def _site_settings(self, *, before_types: bool) -> None:
        if (filed := self.folder.site) is None:
            return
        site = self.site
        before = site_document(self.actor, site)
        with about_file(SITE):
            change = {
                key: value
                for key, value in self._wanted_settings(site, filed, before).items()
                if (key in _BEFORE_TYPES) == before_types and not same_json(value, before.get(key))
            }
            if not change:
                return
            after = site_document(self.actor, update_site(self.actor, site, change))
        details = [
            f"The locale {quoted(a)} becomes {quoted(b)}."
            for a, b in change.get("rename_locales", {}).items()
        ]
        details += [
            f"The locale {quoted(each)} is dropped, with its text." for each in change.get("drop_locales", ())
        ]
        self._report_change("site", before, after, _secret_keys(filed), details)

    def _wanted_settings(self, site: SiteSchema, filed: Document, current: Document) -> Document:
        check_keys(filed, list(SiteChange.model_fields))
        if "delivery" in filed:
            raise Invalid.at("delivery", f"This belongs in {DELIVERY}.")
        # What the file leaves out is as in a new site of this name and these locales.
        new = site_document(
            self.actor, SiteSchema(site.id, site.slug, site.name, site.locales, {}, "", {}, ())
        )
        wanted = {key: new.get(key, type(value)()) for key, value in current.items()}
        # Former defaults come from a site's own past.
        for key in ("delivery", "locales", "fallback_locales", *WEBSITE_ADDRESSES):
            wanted.pop(key, None)
        wanted |= with_variables(filed, current)
        for key in ("slug", "hide_facts"):
            wanted.pop(key, None)
        # These are deeds and not settings, so each is sent only while it is still to be done.
        if isinstance(renames := wanted.get("rename_locales"), dict):
            wanted["rename_locales"] = {
                old: new for old, new in renames.items() if old in site.locales and new not in site.locales
            } or None
        if isinstance(dropped := wanted.get("drop_locales"), list):
            wanted["drop_locales"] = [each for each in dropped if each in site.locales] or None
        return wanted

    def _delivery(self) -> None:
        if (filed := self.folder.delivery) is None:
            return
        site = self.site
        before = delivery_document(site, site.delivery)
        later = delivery_document(site.with_types(self.revised), site.delivery)
        wanted = dict(filed)
        for name in (each.name for each in self.revised):
            sent = wanted.get(name)
            # Without `fields`, it stands for all of them.
            if isinstance(sent, dict) and (
                "fields" not in sent or self._must_wait(sent, before.get(name, {}))
            ):
                wanted[name] = before.get(name)
                if not same_json(sent, later.get(name)):
                    self.steps.append(SchemaStep("wait", f"delivery of {quoted(name)}", (_AFTER_REVIEW,)))
        if not same_json(wanted, before):
            change = {"delivery": wanted, "hide_facts": (self.folder.site or {}).get("hide_facts", [])}
            with about_file(DELIVERY):
                site = update_site(self.actor, site, change)
            self._report_change("delivery", before, delivery_document(site, site.delivery))

    def _add_and_change(self, kind_class: type[SettingsKind]) -> None:
        kind = kind_class(self.actor, self.site)
        before, out_of_reach = kind.shown(), kind.out_of_reach()
        later = kind_class(self.actor, kind.site.with_types(self.revised)).shown() if self.revised else {}
        written = {}
        for name, file in self.folder.named[kind.folder].items():
            if name in out_of_reach:
                self.steps.append(SchemaStep("keep", _subject(kind, name), (out_of_reach[name],)))
                continue
            with about_file(file.path):
                if self._write(kind, file, before.get(name), later.get(name)):
                    written[name] = file
        after = kind_class(self.actor, self.site).shown() if written else {}
        for name, file in written.items():
            new = kind.carried(after[name])
            # Any webhook's address may be a secret.
            hidden = {"url", *_secret_keys(file.document)}
            if name in before:
                self._report_change(_subject(kind, name), kind.carried(before[name]), new, hidden)
            else:
                details = (*after[name].get("in_words", ()), *filter(None, [kind.on_arrival]))
                self.steps.append(SchemaStep("add", _subject(kind, name), details))

    def _write(
        self, kind: SettingsKind, file: SchemaFile, shown: Document | None, later: Document | None
    ) -> bool:
        name = file.document["name"]
        subject, wanted = _subject(kind, name), kind.wanted(with_variables(file.document, shown or {}))
        if ignored := [key for key in kind.not_carried if key in file.document]:
            self.steps.append(SchemaStep("note", subject, (f"A file does not set {listed(ignored)}.",)))
        for key, why in kind.held_back(shown).items() if shown else ():
            if shown and not same_json(wanted.pop(key), shown[key]):
                self.steps.append(SchemaStep("keep", subject, (why,)))
        if self._must_wait(wanted, kind.carried(shown or {})):
            if later is None or _differing(wanted, later):
                self.steps.append(SchemaStep("wait", subject, (_AFTER_REVIEW,)))
                self.unsettled.add(name)
            return False
        if shown is None:
            kind.create(wanted)
        elif change := _differing(wanted, shown):
            kind.update(shown, change)
        else:
            return False
        return True

    def _must_wait(self, *documents: Document) -> bool:
        """Settings hold fields by id. Sent now, a name that is about to move would bind the wrong one, or none."""
        prose = ("name", "label", "description")
        values = [value for each in documents for key, value in each.items() if key not in prose]
        return not self.unsettled.isdisjoint(_names_in(values))

    def _remove(self, kind: SettingsKind, *, delete: bool) -> None:
        for name, shown in kind.shown().items():
            if name in self.folder.named[kind.folder]:
                continue
            subject = _subject(kind, name)
            if kind.how_to_remove or not delete:
                how = kind.how_to_remove or "`--delete` removes it."
                self.steps.append(SchemaStep("keep", subject, (f"No file has it. {how}",)))
            elif self.revised and any(each.details == (_AFTER_REVIEW,) for each in self.steps):
                # What is to take its place may be among those that wait.
                self.steps.append(SchemaStep("wait", f"removal of {subject}", (_AFTER_REVIEW,)))
            else:
                with about_file(f"Removing the {subject}"):
                    kind.delete(shown)
                self.steps.append(SchemaStep("remove", subject))

    def _report_change(
        self,
        subject: str,
        before: Document,
        after: Document,
        hidden: set[str] | None = None,
        details: Sequence[str] = (),
    ) -> None:
        """By what is stored, so that another spelling of the same setting is no change."""
        hidden = hidden or set()
        old, new = (
            {key: value for key, value in each.items() if key not in hidden} for each in (before, after)
        )
        lines = [*details, *changed_values(old, new)]
        lines += [f"{quoted(key)} changes." for key in sorted(hidden) if before.get(key) != after.get(key)]
        if lines:
            self.steps.append(SchemaStep("change", subject, tuple(lines)))


def _subject(kind: SettingsKind, name: str) -> str:
    return f"{kind.noun} {quoted(name)}"


def _secret_keys(filed: Document) -> set[str]:
    return {key for key, value in filed.items() if variable_in(value)}


def _differing(wanted: Document, shown: Document) -> Document:
    return {key: value for key, value in wanted.items() if not same_json(value, shown.get(key))}


def _names_in(value: Any) -> Iterator[str]:
    """Every text and key, and the field in a condition such as `price__lt` or `title.de`."""
    if isinstance(value, str):
        yield re.split(r"\.|__", value)[0]
    elif isinstance(value, list | dict):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _names_in(each)
