"""Declaring a tool: a shape for its arguments, and a function whose name and docstring the model reads."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, get_type_hints

from pydantic import Field

from agents.policy.surface import A_SITE, Need
from agents.tools.input_schema import tool_input_schema
from agents.tools.results import RESULT_SIZE
from cms.core.actor import Actor, Operation
from cms.core.errors import FieldError, Invalid
from cms.core.paging import Paging
from cms.core.shapes import Shape
from cms.entries.reading.snapshots import Snapshot, find_entry
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.queries import list_sites
from cms.wording import listed


class ReadArguments(Shape):
    read_from: int | None = Field(None, ge=0, description="Continues a result that was cut.")


class SiteReadArguments(ReadArguments):
    site: str | None = None


class ListArguments(SiteReadArguments, Paging):
    # The size that a page's results may have. The rest is left for its cursor and other members.
    max_bytes: ClassVar[int] = RESULT_SIZE - 5000

    cursor: str | None = Field(None, max_length=4000, description="The last `next`.")


class SitelessWrites(Shape):
    dry_run: bool = Field(False, description="Check it, and write nothing.")
    idempotency_key: str | None = Field(None, description="Makes a retry safe.")


class Writes(SitelessWrites):
    site: str | None = None


def reject_arguments_with(given: Shape, other: str, *names: str) -> None:
    """An argument that would have no effect is refused, never dropped."""
    declared = type(given).model_fields
    sent = [
        name
        for name in names
        if getattr(given, name) != declared[name].get_default(call_default_factory=True)
    ]
    if sent:
        raise Invalid([FieldError(name, f"This cannot be used with {other}.") for name in sent])


class Context:
    """Who calls, and what the arguments point at. Each is looked up when first used."""

    def __init__(self, actor: Actor, sent: Mapping[str, Any], on_entry: Operation | None = None) -> None:
        self.actor, self._sent, self._on_entry = actor, sent, on_entry or Operation.READ
        # Holds what a tool's deed still needs, such as a fetched file.
        self.until_done = ExitStack()

    @cached_property
    def slug(self) -> str:
        slug = self._sent.get("site")
        return slug if isinstance(slug, str) else self._only_site()

    @cached_property
    def site(self) -> SiteSchema:
        return get_site(self.actor, self.slug)

    @cached_property
    def entry(self) -> Snapshot:
        return find_entry(self.actor, self.site, self._sent["id"], self._on_entry)

    def _only_site(self) -> str:
        scoped = self.actor.readable_sites()
        slugs = [site.slug for site in list_sites(self.actor)] if scoped is None else sorted(scoped)
        if len(slugs) == 1:
            return slugs[0]
        if not slugs:
            self.actor.check_site("")
        raise Invalid.at("site", f"Name the site. This credential may use: {listed(slugs)}.")


@dataclass(frozen=True)
class Tool:
    """A read returns its document, a `Page` or a `ToolResult`. A write returns a `Deed`."""

    run: Callable[[Context, Any], Any]
    writes: bool
    # What a scope must grant for the tool to be listed.
    need: Need
    # Checked against the type in `need` or `type`, or the entry in `id`, before the arguments are validated.
    on_type: Operation | None = None
    on_entry: Operation | None = None
    # It may replace or remove what is there, if only in a draft.
    destructive: bool = False
    # Calling it again with the same arguments changes nothing more.
    idempotent: bool = True
    # It may call a server outside.
    open_world: bool = False

    @property
    def name(self) -> str:
        return self.run.__name__

    @cached_property
    def arguments(self) -> type[Shape]:
        shape: type[Shape] = get_type_hints(self.run)["given"]
        return shape

    @cached_property
    def listing(self) -> dict[str, Any]:
        """As MCP spells it."""
        return {
            "name": self.name,
            "description": " ".join((inspect.getdoc(self.run) or "").split()),
            "inputSchema": tool_input_schema(self.arguments),
            "annotations": {
                "readOnlyHint": not self.writes,
                "destructiveHint": self.destructive,
                "idempotentHint": self.idempotent,
                "openWorldHint": self.open_world,
            },
        }


def reads(need: Need = A_SITE, **declared: Any) -> Callable[[Callable[[Context, Any], Any]], Tool]:
    return lambda run: Tool(run, False, need, **declared)


def writes(
    need: Need, *, destructive: bool, idempotent: bool, **declared: Any
) -> Callable[[Callable[[Context, Any], Any]], Tool]:
    return lambda run: Tool(run, True, need, destructive=destructive, idempotent=idempotent, **declared)
