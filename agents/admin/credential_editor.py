"""The page that makes a credential, and the one that changes it."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.admin.credential_buttons import token_page
from agents.admin.credential_form import SUGGESTED_CAPS, CredentialForm, auto_publish_rights
from agents.admin.denials import problem_in_words, widen_scope_for_denial
from agents.calls.models import Call
from agents.credentials.actions import create_credential, update_credential
from agents.credentials.queries import credential_document, find_credential
from agents.credentials.scopes import AgentScopeShape, store_agent_scope
from agents.tools.registry import REGISTRY
from cms.admin.decorators import page
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.forms import choice_options, post_data, problems_as_form_errors
from cms.admin.navigation import get_frame
from cms.admin.scope_editor.scope_diff import added_rights
from cms.admin.scope_editor.scope_form import GrantDraft, ScopeDraft
from cms.admin.scope_editor.scope_grid import scope_grid
from cms.admin.scope_editor.scope_presets import PRESETS
from cms.admin.settings_form import document_as_opened, merge_edit
from cms.core.actor import Actor, Role
from cms.core.errors import FieldError, Invalid
from cms.core.shapes import parse
from cms.people.held_roles import role_labels_by_site
from cms.people.queries import list_people
from cms.permissions.explain import explain_scope
from cms.scopes.serializing import scope_document

# An operator may ask any agent, and a viewer can propose nothing.
_NEVER_OFFERED = (Role.OPERATOR, Role.VIEWER)


class CredentialEditor:
    """The form as it stands. Its script sends `do=preview` on each change, and `do=preset` to start from one."""

    def __init__(
        self,
        request: HttpRequest,
        actor: Actor,
        current: Mapping[str, Any],
        suggested: Mapping[str, Any] | None = None,
        stored_scope: Mapping[str, Any] | None = None,
    ) -> None:
        self.request, self.actor, self.current = request, actor, current
        self.sites = get_frame(request).sites
        posted = post_data(request)
        people = [user.username for user in list_people(actor) if user.is_active]
        by_site = role_labels_by_site(site.slug for site in get_frame(request).sites)
        roles = {
            name: label
            for each in by_site.values()
            for name, label in each.items()
            if name not in _NEVER_OFFERED
        }
        self.form = CredentialForm(posted, current=current, people=people, roles=roles)
        self.draft = (
            ScopeDraft.from_form(posted)
            if posted
            else ScopeDraft.from_document(suggested or current["scope"])
        )
        self.preset = request.POST.get("preset") if posted else current.get("preset")
        self.is_preview = request.POST.get("do") in ("preview", "preset")
        if self.preset in PRESETS and (not posted or posted.get("do") == "preset"):
            grants = PRESETS[self.preset].grants(self.draft.covered(self.sites))
            self.draft.grants = {name: GrantDraft.from_document(grant) for name, grant in grants.items()}
            self.draft.definitions = False
        self.opened, self.signed = document_as_opened(request, current["scope"])
        self.field_errors: list[FieldError] = []
        self.scope = self._normalized_scope(stored_scope)

    def _normalized_scope(self, stored: Mapping[str, Any] | None) -> dict[str, Any] | None:
        try:
            typed = self._normalized(self.draft.document(), stored)
            merged = merge_edit(self.opened, typed, self.current["scope"]) if stored else typed
            return typed if merged == typed else self._normalized(merged, stored)
        except Invalid as invalid:
            self.field_errors = invalid.field_errors
            return None

    def _normalized(self, scope: Mapping[str, Any], stored: Mapping[str, Any] | None) -> dict[str, Any]:
        written = parse(AgentScopeShape, scope)
        return scope_document(store_agent_scope(self.actor, written, self.sites, stored), self.sites)

    @property
    def can_save(self) -> bool:
        return not self.is_preview and self.form.is_valid() and self.scope is not None

    def document(self) -> dict[str, Any]:
        """Of a credential that exists, only what differs from it."""
        document = self.form.document() | {"scope": self.scope}
        if "id" not in self.current:
            return document
        return {key: value for key, value in document.items() if value != self.current[key]}

    def changes(self) -> dict[str, list[str]]:
        if self.scope is None or "id" not in self.current:
            return {}
        covered = self.draft.covered(self.sites)
        fields = {name: each.by_name for name, each in covered[0].types.items()} if len(covered) == 1 else {}
        old, new = self.current["scope"], self.scope
        added, removed = added_rights(old, new, fields), added_rights(new, old, fields)
        limits = self.current["auto_publish_operations"], self.current["auto_publish_unmeasured"]
        had = auto_publish_rights(*limits) if self.current["auto_publish"] else set()
        has = self.form.auto_publish_rights()
        added += sorted(has - had)
        removed += sorted(had - has)
        return {
            key: self._with_entry_titles(phrases)
            for key, phrases in (("added", added), ("removed", removed))
            if phrases
        }

    def render(self, **more: Any) -> HttpResponse:
        preset = PRESETS.get(self.preset or "")
        context = {
            "credential": self.current if "id" in self.current else None,
            "form": self.form,
            "opened": self.signed,
            "presets": PRESETS,
            "preset": self.preset if preset else "",
            "preset_needs": preset.needs if preset and not self.draft.grants else "",
            "grid": scope_grid(self.actor, self.draft, self.sites, self.field_errors),
            "tools": choice_options(
                {name: name for name in REGISTRY}, REGISTRY if self.draft.tools is None else self.draft.tools
            ),
            "faults": self.field_errors,
            "sentences": self._with_entry_titles(explain_scope(self.scope)) if self.scope else [],
            "changes": self.changes(),
        }
        return render(self.request, "agents/editor.html", context | more)

    def _with_entry_titles(self, sentences: list[str]) -> list[str]:
        return replace_ids_with_titles(self.actor, self.draft.covered(self.sites), sentences)


@page("credentials/new/", "new-credential", role=Role.OPERATOR)
def new_credential(request: HttpRequest, actor: Actor) -> HttpResponse:
    site = get_frame(request).site
    scope = {"sites": [site.slug] if site else [], "types": {}, "definitions": False}
    suggested = {"owner": actor.author.name, "caps": SUGGESTED_CAPS, "scope": scope, "preset": "reader"}
    editor = CredentialEditor(request, actor, suggested)
    if editor.can_save:
        with problems_as_form_errors(editor.form, editor.form.paths):
            return token_page(request, *create_credential(actor, editor.document()))
    return editor.render()


@page("credentials/<credential_id>/edit/", "edit-credential", role=Role.OPERATOR)
def edit_credential(request: HttpRequest, actor: Actor, credential_id: str) -> HttpResponse:
    credential = find_credential(actor, credential_id)
    current = credential_document(credential, get_frame(request).sites)
    denial = Call.objects.filter(
        credential_id=current["id"], id=request.GET.get("allow", ""), outcome="denied"
    ).first()
    locales = {locale for site in get_frame(request).sites for locale in site.locales}
    suggested = (
        widen_scope_for_denial(current["scope"], denial.tool, denial.problem, locales) if denial else None
    )
    editor = CredentialEditor(request, actor, current, suggested, credential.scope)
    if editor.can_save:
        # The confirmation holds a hash of the changes shown, so the page asks again if they have changed.
        changes = editor.changes()
        seal = hashlib.sha256(repr(changes).encode()).hexdigest()
        if changes and request.POST.get("confirm") != seal:
            return editor.render(seal=seal)
        with problems_as_form_errors(editor.form, editor.form.paths):
            update_credential(actor, credential_id, editor.document())
            messages.success(request, "Saved. It binds from the agent's next call.")
            return redirect("admin:credential", current["id"])
    if denial:
        return editor.render(
            denial=problem_in_words(denial.problem), asked_type=denial.problem.get("content_type")
        )
    return editor.render()
