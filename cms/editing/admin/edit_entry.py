"""The entry form: showing it, and saving it as a draft, to publish, or into a change set."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import allow_frames_from, page
from cms.core.actor import Actor, Operation
from cms.core.errors import Problem, VersionConflict
from cms.editing.add_to_change_set import add_to_change_set, change_sets_to_add_to, change_sets_touching
from cms.editing.admin.autosave import copies_of
from cms.editing.admin.entry_buttons import restore_entry_button
from cms.editing.admin.publishing import publish_after_saving
from cms.editing.agent_edits import unpublished_agent_edits
from cms.editing.entry_cards import cards_of
from cms.editing.entry_context import entry_context, open_entry, singleton_entry
from cms.editing.form.entry_form import EntryForm
from cms.editing.form.posted_data import get_version_number
from cms.editing.locale_choice import part_members, usual_part
from cms.editing.models import WorkingCopy
from cms.editing.send_for_review import goes_through_review
from cms.editing.tree.addresses import addresses_of
from cms.editing.working_copies import as_posted
from cms.entries.actions import simulate_writes, write_entries
from cms.entries.diff import FieldPath
from cms.entries.locales import is_translated
from cms.entries.models import DraftOrLive
from cms.entries.readable import is_live_only
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import Snapshot, find_entry, load_snapshots
from cms.entries.reading.stale_translations import outdated_paths
from cms.entries.reading.versions import find_version
from cms.entries.writes import Create, Restore, Update, Write, WriteResult
from cms.entries.writing.batch_errors import raise_problems
from cms.entries.writing.unfit_values import UnfitValues
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.preview_url import preview_origin
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted, listed

# What "Restore and save" sends. The second is offered once the person is told of values that no longer fit.
_RESTORE, _RESTORE_WITHOUT_UNFIT = "restore", "restore-without-unfit"


@page("sites/<slug:site>/content/<type>/new/", "new-entry")
def new_entry(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    content_type = get_content_type(actor, schema, type, Operation.CREATE).seen_by(actor)
    if type == ASSET_TYPE:
        messages.info(request, "An asset starts with its file. Upload one here.")
        return redirect("admin:assets", site)
    if copy := _copy_to_resume(request, actor, content_type):
        return _show(request, actor, EntryForm(schema, content_type, {}, as_posted(copy)), resumed=copy)
    if request.method != "POST":
        if only := singleton_entry(actor, schema, content_type):
            return redirect("admin:entry", site, only)
        return _show(request, actor, _starting_form(request, actor, schema, type))
    form = EntryForm(schema, content_type, {}, request.POST)
    write = Create(type, form.changes(), message=request.POST.get("message", ""))
    return _save(request, actor, form, write) or _show(request, actor, form)


def _copy_to_resume(
    request: HttpRequest, actor: Actor, content_type: Definition, entry: Snapshot | None = None
) -> WorkingCopy | None:
    if request.method == "POST" or "resume" not in request.GET:
        return None
    if entry and not actor.can(Operation.UPDATE, entry.resource):
        return None
    return copies_of(actor, content_type, entry).find(request.GET["resume"])


def _starting_form(request: HttpRequest, actor: Actor, site: SiteSchema, type_name: str) -> EntryForm:
    content_type = site.types[type_name].seen_by(actor)
    source = find_entry(actor, site, request.GET["copy"]) if "copy" in request.GET else None
    if source is None or source.content_type.name != type_name:
        given = {}
        if (field := content_type.parent_field) and "parent" in request.GET:
            given[field.name] = find_entry(actor, site, request.GET["parent"]).id
        return EntryForm.blank(site, content_type, given)
    data = serialize_entry(actor, site, source)["data"]
    return EntryForm(
        site, content_type, {k: v for k, v in data.items() if not content_type.by_name[k].unique}
    )


@page("sites/<slug:site>/entries/<id>/", "entry")
def edit_entry(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponseBase:
    schema, entry = open_entry(request, actor, site, id)
    if (copy := _copy_to_resume(request, actor, entry.content_type, entry)) and copy.base_version:
        data = _data(actor, schema, find_version(actor, schema, entry, copy.base_version))
        form = EntryForm(schema, entry.content_type.seen_by(actor), data, as_posted(copy))
        return _show(request, actor, form, entry, copy.base_version, resumed=copy)
    if request.method != "POST":
        return _show(
            request,
            actor,
            EntryForm(schema, entry.content_type.seen_by(actor), _data(actor, schema, entry)),
            entry,
        )
    actor.check_write(entry.content_type, Operation.UPDATE)
    base = find_version(actor, schema, entry, get_version_number(request.POST, "base_version"))
    form = EntryForm(schema, entry.content_type.seen_by(actor), _data(actor, schema, base), request.POST)
    write = Update(entry.id, base.version, form.changes(), "set", message=request.POST.get("message", ""))
    if (
        entry.deleted
        and request.POST.get("do") == _RESTORE
        and not (write.data or form.has_errors or form.strays)
    ):
        return restore_entry_button(request, actor, site, id)
    try:
        return _save(request, actor, form, write, entry) or _show(request, actor, form, entry, base.version)
    except VersionConflict as conflict:
        schema, entry = open_entry(request, actor, site, id)
        form = form.rebased(_data(actor, schema, entry))
        if not any(slot.conflict for slot in form.slots):
            form.errors.append(
                f"Nothing was saved. {listed(conflict.members['fields'])} was meanwhile changed to the number that "
                "you typed. If you counted from the old number, correct yours. Then save again."
            )
        return _show(request, actor, form, entry)


def _data(actor: Actor, site: SiteSchema, entry: Snapshot) -> dict[str, Any]:
    return dict(serialize_entry(actor, site, entry)["data"])


def _save(
    request: HttpRequest, actor: Actor, form: EntryForm, write: Create | Update, entry: Snapshot | None = None
) -> HttpResponse | None:
    """None if the form has to be shown again."""
    if get_version_number(request.POST, "revision") != form.content_type.revision or form.strays:
        form.errors.append(
            "This type was revised while you were writing. Look the form over, then save again."
        )
        return None
    do = request.POST.get("do")
    writes: list[Write] = [write]
    if entry and entry.deleted and do in (_RESTORE, _RESTORE_WITHOUT_UNFIT):
        writes.insert(0, Restore(entry.id, skip_unfit=do == _RESTORE_WITHOUT_UNFIT))
    try:
        if form.has_errors:
            # What could not be read is left out of the write, so this finds the other mistakes in one go.
            raise_problems(simulate_writes(actor, form.site, writes).problems)
            return None
        if do == "propose":
            added = add_to_change_set(request, actor, form.site, _operations(actor, form.site, write, entry))
            _discard_working_copy(request, actor, form, entry)
            return added
        *restored, written = write_entries(actor, form.site, writes)
    except UnfitValues as unfit:
        labels = ", ".join(form.content_type.by_name[name].label for name in unfit.members["fields"])
        form.errors.append(
            f"The type was revised, and what this entry held in {labels} no longer fits. It stays in the history. "
            "Press Restore and save again to go on without it."
        )
        form.holds_unfit_values = True
        return None
    except Problem as problem:
        if not isinstance(problem, VersionConflict):
            form.add_error(problem)
        elif not form.has_errors:
            raise
        return None
    _discard_working_copy(request, actor, form, entry)
    is_merged = isinstance(write, Update) and written.version - bool(written.changed) != write.base_version
    if do in ("publish", "publish-locales"):
        return publish_after_saving(request, actor, form.site, written, saw_it_all=not is_merged)
    with_restoring = (
        f"The entry is restored, and your changes are saved as a draft, version {written.version}."
    )
    messages.success(request, with_restoring if restored else _what_was_saved(written, is_merged))
    view = {"translate": locale} if (locale := request.GET.get("translate")) else {}
    return redirect(reverse("admin:entry", args=[form.site.slug, written.entry], query=view))


def _discard_working_copy(
    request: HttpRequest, actor: Actor, form: EntryForm, entry: Snapshot | None
) -> None:
    keys = (request.POST.get(name, "") for name in ("working_copy", "resumed"))
    copies_of(actor, form.content_type, entry).discard(*keys)


def _operations(
    actor: Actor, site: SiteSchema, write: Create | Update, entry: Snapshot | None
) -> list[dict[str, Any]]:
    """Also publishes the rest of the draft, since the person expects all that the form shows to go live."""
    own = {"data": write.data, "message": write.message}
    if isinstance(write, Create):
        return [{"op": "create", "type": write.type} | own]
    update = {"op": "update", "entry": write.entry, "base_version": write.base_version, "mode": "set"} | own
    publish: dict[str, Any] = {"op": "publish", "entry": write.entry}
    publish |= part_members(usual_part(actor, site, [entry] if entry else []))
    return [
        each for each, needed in ((update, write.data), (publish, entry and entry.status != "live")) if needed
    ]


def _what_was_saved(written: WriteResult, is_merged: bool) -> str:
    if not written.changed and written.operation != "create":
        return "Nothing was changed, so there was nothing to save."
    merged = " Someone else saved meanwhile, and their changes are kept too." if is_merged else ""
    return f"Saved as a draft, version {written.version}.{merged}"


def _lock_unwritable(actor: Actor, form: EntryForm, entry: Snapshot | None) -> None:
    is_open = entry is None or actor.can(Operation.UPDATE, entry.resource)
    for slot in form.slots:
        slot.is_locked = not (
            is_open and actor.may_change_field(form.content_type.resource, slot.field.id, slot.locale)
        )


def _mark_stale(form: EntryForm, entry: Snapshot) -> None:
    default = form.site.default_locale
    translations = {
        FieldPath(slot.field.id, slot.locale): slot
        for slot in form.slots
        if slot.locale not in ("", default) and slot.value is not None and not slot.is_changed
    }
    for path in outdated_paths(entry, translations, default):
        translations[path].is_stale = True


def _show(
    request: HttpRequest,
    actor: Actor,
    form: EntryForm,
    entry: Snapshot | None = None,
    base: int | None = None,
    *,
    resumed: WorkingCopy | None = None,
) -> HttpResponse:
    site = form.site
    _lock_unwritable(actor, form, entry)
    cards = cards_of(actor, site, form.linked_ids)
    context = {
        "site": site,
        "type": form.content_type,
        "form": form,
        "resumed": resumed,
        "restore_as": _RESTORE_WITHOUT_UNFIT if form.holds_unfit_values else _RESTORE,
        "cards": cards,
        "titles": {key: card.title for key, card in cards.items()},
        "change_sets": change_sets_to_add_to(actor, site),
        "needs_review": goes_through_review(actor, site, form.content_type),
        "is_translated": is_translated(site, form.content_type),
        "has_facts": any(each.entity for each in actor.readable_types(site)),
    }
    if entry:
        _mark_stale(form, entry)
        edits = unpublished_agent_edits(
            actor, [entry], load_snapshots(actor, site, [entry.id], DraftOrLive.LIVE)
        ).get(entry.id, [])
        statuses = entry.locale_statuses(site, form.content_type) or {}
        context |= entry_context(actor, site, entry) | {
            "locale_statuses": statuses,
            "live_locales": [locale for locale, status in statuses.items() if status != "draft"],
            "addresses": addresses_of(actor, site, entry),
            "base_version": base or entry.version,
            "agents": list(dict.fromkeys(edit.version.author_name for edit in edits)),
            "touched_by": change_sets_touching(actor, site, entry.id),
            "agent_edits": counted(len(edits), "edit"),
        }
    status = 200 if request.method != "POST" else 409 if form.conflicts else 400
    origin = _preview_origin(actor, form, entry)
    response = render(request, "editing/entry.html", context | {"is_previewed": bool(origin)}, status=status)
    return allow_frames_from(response, origin)


def _preview_origin(actor: Actor, form: EntryForm, entry: Snapshot | None) -> str:
    """Where the preview beside the form comes from. Empty if there is none."""
    site, content_type = form.site, form.content_type
    is_offered = (
        content_type.name in site.delivery
        and not (entry and (entry.deleted or is_live_only(actor, content_type)))
        and actor.can(Action.PREVIEW, site.resource)
    )
    return preview_origin(site.presentation.preview_url) if is_offered else ""
