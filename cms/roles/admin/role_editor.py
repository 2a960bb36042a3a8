"""The page that makes a role, and the one that changes it."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import page
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.forms import choice_options, post_data, problems_as_form_errors
from cms.admin.scope_editor.scope_diff import added_rights
from cms.admin.scope_editor.scope_form import GrantDraft, ScopeDraft
from cms.admin.scope_editor.scope_grid import scope_grid
from cms.admin.settings_form import document_as_opened, merge_edit
from cms.core.actor import Actor, Role
from cms.core.errors import FieldError, Forbidden, Invalid
from cms.permissions.explain import RIGHT_PHRASES, explain_role
from cms.permissions.roles import ROLE_OPERATIONS
from cms.roles.actions import create_role, preview_role, update_role
from cms.roles.admin.presets import ROLE_PRESETS
from cms.roles.queries import find_role, role_document
from cms.schema.site_schema import SiteSchema, get_site

Document = Mapping[str, Any]


class RoleNameForm(forms.Form):
    label = forms.CharField(max_length=200, help_text="What people see.")
    name = forms.CharField(
        help_text="Rules and the API name it by this, so it never changes.",
        widget=forms.TextInput({"data-slug-of": "id_label"}),
    )


class RoleEditor:
    """The form as it stands. Its script sends `do=preview` on each change, and `do=preset` to start from one."""

    def __init__(self, request: HttpRequest, actor: Actor, site: SiteSchema, current: Document) -> None:
        self.request, self.actor, self.site, self.current = request, actor, site, current
        self.name, posted = current.get("name"), post_data(request)
        self.form = RoleNameForm(posted, initial=dict(current))
        self.form.fields["name"].disabled = self.name is not None
        self.draft = (
            ScopeDraft.from_form(posted) if posted else ScopeDraft.from_document(self._as_scope(current))
        )
        self.draft.sites = [site.slug]
        self.rights = posted.getlist("rights") if posted else current["rights"]
        self.preset = request.POST.get("preset") if posted else current.get("preset")
        if self.preset in ROLE_PRESETS and (not posted or posted.get("do") == "preset"):
            grants = ROLE_PRESETS[self.preset].grants([site])
            self.draft.grants = {name: GrantDraft.from_document(grant) for name, grant in grants.items()}
        self.opened, self.signed = document_as_opened(
            request, {key: current.get(key) for key in ("label", "types", "rights")}
        )
        self.faults: list[FieldError] = []
        self.role = self._as_it_would_be()

    def _as_it_would_be(self) -> dict[str, Any] | None:
        try:
            typed = self._preview({"types": self.draft.document()["types"], "rights": self.rights})
            if self.name is None:
                return typed
            return self._preview(
                {key: merge_edit(self.opened[key], typed[key], self.current[key]) for key in typed}
            )
        except Invalid as invalid:
            self.faults = [
                each if each.path.startswith("scope.") else each.under("scope")
                for each in invalid.field_errors
            ]
        except Forbidden as forbidden:
            self.faults = [FieldError("scope", forbidden.detail)]
        return None

    def _preview(self, grants: Document) -> dict[str, Any]:
        shown = role_document(self.site, preview_role(self.actor, self.site, self.name, grants))
        return {key: shown[key] for key in ("types", "rights")}

    def document(self) -> dict[str, Any] | None:
        """None unless it can be saved."""
        if self.request.POST.get("do") or not self.form.is_valid() or self.role is None:
            return None
        typed = self.form.cleaned_data
        return self.role | {key: value for key, value in typed.items() if value != self.opened.get(key)}

    def changes(self) -> dict[str, list[str]]:
        if self.role is None or self.name is None:
            return {}
        gains = {
            "added": self._gains(self.current, self.role),
            "removed": self._gains(self.role, self.current),
        }
        return {key: phrases for key, phrases in gains.items() if phrases}

    def render(self, **more: Any) -> HttpResponse:
        preset, is_preview = ROLE_PRESETS.get(self.preset or ""), self.request.POST.get("do")
        sentences = explain_role(self.role["types"], self.role["rights"]) if self.role else []
        context = {
            "site": self.site,
            "role": self.current if self.name else None,
            "form": self.form,
            "opened": self.signed,
            "presets": ROLE_PRESETS,
            "preset": self.preset if preset else "",
            "preset_needs": preset.needs if preset and not self.draft.grants else "",
            "grid": scope_grid(self.actor, self.draft, [self.site], self.faults, ROLE_OPERATIONS),
            "rights": choice_options(RIGHT_PHRASES, self.rights),
            "faults": self.faults,
            "was_refused": self.faults and self.form.is_bound and not is_preview,
            "sentences": replace_ids_with_titles(self.actor, [self.site], sentences),
            "changes": self.changes(),
        }
        return render(self.request, "roles/editor.html", context | more)

    def _gains(self, old: Document, new: Document) -> list[str]:
        fields = {name: each.by_name for name, each in self.site.types.items()}
        phrases = added_rights(self._as_scope(old), self._as_scope(new), fields)
        phrases += [RIGHT_PHRASES[each] for each in new["rights"] if each not in old["rights"]]
        return replace_ids_with_titles(self.actor, [self.site], phrases)

    def _as_scope(self, role: Document) -> dict[str, Any]:
        return {"sites": [self.site.slug], "types": role["types"], "definitions": False}


@page("sites/<slug:site>/roles/new/", "new-role", role=Role.MANAGER)
def new_role(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = get_site(actor, site)
    start: Document = {"types": {}, "rights": [], "preset": "writer"}
    if copied := request.GET.get("copy"):
        source = role_document(schema, find_role(actor, schema, copied))
        start = {"types": source["types"], "rights": source["rights"]}
    editor = RoleEditor(request, actor, schema, start)
    if document := editor.document():
        with problems_as_form_errors(editor.form):
            role = create_role(actor, schema, document)
            messages.success(request, f"“{role.label}” is ready. Give it to somebody here.")
            return redirect("admin:members", site)
    return editor.render()


@page("sites/<slug:site>/roles/<name>/edit/", "edit-role", role=Role.MANAGER)
def edit_role(request: HttpRequest, actor: Actor, site: str, name: str) -> HttpResponse:
    schema = get_site(actor, site)
    editor = RoleEditor(request, actor, schema, role_document(schema, find_role(actor, schema, name)))
    if document := editor.document():
        # The confirmation holds a hash of the changes shown, so the page asks again if they have changed.
        changes = editor.changes()
        seal = hashlib.sha256(repr(changes).encode()).hexdigest()
        if changes and request.POST.get("confirm") != seal:
            return editor.render(seal=seal)
        with problems_as_form_errors(editor.form):
            update_role(actor, schema, name, document)
            messages.success(request, "Saved. It binds its members at once.")
            return redirect("admin:roles", site)
    return editor.render()
