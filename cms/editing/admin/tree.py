"""A type's entries as a tree: the page, a branch as it opens, and a move."""

import re
from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from cms.admin.decorators import action, page
from cms.admin.entry_titles import titles_of
from cms.admin.message_wording import as_plain_text
from cms.core import limits
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid, Problem
from cms.core.ids import ids_in
from cms.editing.form.posted_data import get_version_number
from cms.editing.tree.branches import EntryTree
from cms.editing.tree.moving import move_entry
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted

_ROWS_AT_A_TIME = 100


def show_tree(
    request: HttpRequest,
    actor: Actor,
    site: SiteSchema,
    content_type: Definition,
    tabs: Sequence[tuple[str, str]],
) -> HttpResponse:
    tree = EntryTree(actor, site, content_type)
    return render(
        request,
        "editing/tree/page.html",
        _branch(tree, None, 0) | {"count": tree.count(), "status_tabs": tabs},
    )


@page("sites/<slug:site>/content/<type>/branch/", "tree-branch")
def branch(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    tree = EntryTree(actor, schema, get_content_type(actor, schema, type))
    start = request.GET.get("start", "0")
    if not re.fullmatch("[0-9]{1,9}", start):
        raise Invalid.at("", "A branch starts at a whole number.")
    context = _branch(tree, request.GET.get("parent") or None, int(start))
    return render(request, "editing/tree/branch.html", context)


def _branch(tree: EntryTree, parent: str | None, start: int) -> dict[str, Any]:
    children, end = tree.children(parent), start + _ROWS_AT_A_TIME
    context = {
        "site": tree.site,
        "type": tree.seen,
        "rows": tree.rows(parent, children[start:end]),
        "left": max(len(children) - end, 0),
        "may_add": tree.actor.can(Operation.CREATE, tree.content_type.resource)
        and tree.may_write(tree.parent_field),
    }
    if parent is None and start == 0:
        moved = list(tree.moved().order_by("id").values_list("id", flat=True))
        context |= {"moved_count": len(moved), "moved": moved[: limits.PAGE_SIZE]}
    return context


@action("sites/<slug:site>/content/<type>/move/", "tree-move")
def move(request: HttpRequest, actor: Actor, site: str, type: str) -> JsonResponse:
    schema = get_site(actor, site)
    content_type = get_content_type(actor, schema, type, Operation.UPDATE)
    tree, sent = EntryTree(actor, schema, content_type), request.POST
    try:
        others = move_entry(
            tree,
            sent.get("entry", ""),
            get_version_number(sent, "version"),
            sent.get("parent") or None,
            before=sent.get("before", ""),
            after=sent.get("after", ""),
        )
    except Problem as problem:
        problem.detail = as_plain_text(problem.detail, titles_of(actor, schema, ids_in(problem.detail)))
        raise
    room = f" To make room, {counted(others, 'other entry', 'other entries')} got a new order number."
    return JsonResponse({"said": f"The move is saved as a draft.{room if others else ''}"})
