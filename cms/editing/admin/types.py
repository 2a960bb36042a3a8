"""The site's types, and the builder that makes and revises one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import page
from cms.admin.revision_impact import impact_context
from cms.changesets.proposals.actions import open_change_set
from cms.core.actor import Actor, Operation
from cms.core.errors import Denied, Invalid, Problem, VersionConflict
from cms.definitions.actions import define_types, risks_data
from cms.definitions.impact import get_impact
from cms.definitions.planning import PlannedRevision, plan_definition
from cms.definitions.queries import definition_document
from cms.editing.entry_context import list_url
from cms.editing.form.posted_data import BLANK, PostedData, get_version_number
from cms.editing.type_builder.filling import fields_to_fill, filling_operations
from cms.editing.type_builder.kind_settings import all_settings, kind_label
from cms.editing.type_builder.rows import KINDS_WITHOUT_DEFAULT, BlockRow, BuilderContext, FieldRow, TypeRow
from cms.editing.type_builder.waiting_sets import change_sets_stopped_by
from cms.entries.reading.lists import count_entries
from cms.permissions.scope import EVERY
from cms.schema.definition import Definition
from cms.schema.kinds import FIELD_KINDS
from cms.schema.site_schema import SiteSchema, get_content_type, get_site

_USUAL_KINDS = "slug url email integer decimal boolean choice date datetime reference file"


def _kinds_in_order() -> list[str]:
    prose = [name for name, kind in FIELD_KINDS.items() if kind.is_prose]
    return list(dict.fromkeys([*prose, *_USUAL_KINDS.split(), *FIELD_KINDS]))


@page("sites/<slug:site>/types/", "types")
def types(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    counts = count_entries(actor, schema)
    rows = [(each.seen_by(actor), counts.get(each.id, 0)) for each in actor.readable_types(schema)]
    return render(request, "editing/types.html", {"site": schema, "rows": rows})


# No type's name has a hyphen.
@page("sites/<slug:site>/types/new-type/", "new-type")
def new_type(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    actor.check_definition(site, EVERY, Operation.CREATE)
    return _builder(request, actor, get_site(actor, site), None)


@page("sites/<slug:site>/types/<type>/", "type")
def revise_type(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    actor.check_definition(site, type, Operation.UPDATE)
    return _builder(request, actor, schema, get_content_type(actor, schema, type))


def _builder(request: HttpRequest, actor: Actor, site: SiteSchema, old: Definition | None) -> HttpResponse:
    posted = PostedData(request.POST) if request.method == "POST" else None
    source = BuilderContext(posted, all_settings(), site.default_locale)
    original = definition_document(actor, old) if old else {}
    form = TypeRow(source, original)
    context: dict[str, Any] = {"revision": old and old.revision}
    if posted and old:
        context["revision"] = form.document["revision"] = get_version_number(request.POST, "revision")
        form.document["name"] = old.name
    if posted and not form.has_errors:
        try:
            operation = Operation.UPDATE if old else Operation.CREATE
            revised = plan_definition(actor, site, form.document, operation=operation)
            stopped = context["stopped"] = change_sets_stopped_by(actor, site, revised)
            if risks_data(actor, revised):
                if request.POST.get("do") == "propose":
                    return _propose(request, actor, site, revised, form.document)
                impact = get_impact(actor, site, revised)
                context |= {"revised": revised, "fillable": fields_to_fill(revised)}
                context |= impact_context(actor, site, revised.new, impact)
            elif {each.id for each in stopped} <= set(request.POST.get("despite", "").split()):
                define_types(actor, site, [form.document], operation=operation)
                messages.success(request, _what_was_saved(revised))
                return redirect(list_url(site.slug, revised.new.name))
        except Denied:
            raise
        except VersionConflict:
            context["is_stale"] = True
        except Invalid as invalid:
            for fault in invalid.field_errors:
                form.add_error(fault.path.split("."), fault.message)
        except Problem as problem:
            form.add_error([problem.members.get("field", "")], problem.detail)

    blank = BuilderContext(None, source.settings, site.default_locale)
    context |= {
        "site": site,
        "type": old,
        "form": form,
        "settings": source.settings,
        "kinds": [(name, kind_label(name)) for name in _kinds_in_order()],
        "with_default": [name for name in FIELD_KINDS if name not in KINDS_WITHOUT_DEFAULT],
        "comparable": [name for name, kind in FIELD_KINDS.items() if kind.index],
        "blank_field": FieldRow(blank, BLANK, {}),
        "blank_block": BlockRow(blank, BLANK, {}),
    }
    status = 400 if form.has_errors else 409 if posted else 200
    return render(request, "editing/builder/type.html", context, status=status)


def _propose(
    request: HttpRequest, actor: Actor, site: SiteSchema, revised: PlannedRevision, document: dict[str, Any]
) -> HttpResponse:
    operations = [{"op": "define", "definition": document}]
    if "fill" in request.POST:
        operations += filling_operations(actor, site, revised)
    title = f"Revise the type {revised.new.label}"[:200]
    change_set = open_change_set(actor, site, title, operations=operations, submit=True)
    return redirect("admin:change-set", site.slug, change_set.id)


def _what_was_saved(revised: PlannedRevision) -> str:
    if revised.changes_nothing:
        return "Nothing was changed, so there was nothing to save."
    return (
        f"Saved as revision {revised.new.revision}."
        if revised.old
        else "The type is ready for its first entry."
    )
