"""An agent as an `Actor`. It asks the policy, and turns each denial into a problem."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from agents.calls import spending
from agents.calls.log import OpenCall
from agents.calls.names import MODEL_REQUEST
from agents.calls.running import record_refusal, run_call
from agents.credentials.models import Credential
from agents.credentials.scopes import show_scope
from agents.policy import decision
from agents.policy.decision import Attempt, Denial
from agents.policy.scope import EVERY, Scope
from agents.policy.sentences import scope_in_words
from agents.policy.surface import reachable_tools, useful_tools
from agents.policy.where import Items
from agents.tools.registry import REGISTRY
from cms.core.actor import Cap, Operation
from cms.core.errors import CapExceeded, ReviewDenied, ScopeDenied
from cms.entries.change import Change, Path, value_at
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema
from cms.schema.values import items
from cms.sites.queries import list_sites
from cms.wording import quoted

logger = logging.getLogger(__name__)


class Agent:
    """Made afresh for each call, so a change to its credential binds at once."""

    is_operator = False

    def __init__(self, credential: Credential) -> None:
        self.credential = credential
        self.author = credential.author
        self.scope = Scope.load(credential.scope)
        self.call_id: str | None = None

    @cached_property
    def tools(self) -> frozenset[str]:
        return reachable_tools(REGISTRY, self.scope.tools)

    @cached_property
    def listed_tools(self) -> frozenset[str]:
        return useful_tools(REGISTRY, self.scope)

    @contextmanager
    def call(self, tool: str) -> Iterator[None]:
        outer = self.call_id
        try:
            with run_call(self.credential, tool) as self.call_id:
                yield
        finally:
            self.call_id = outer

    def check_tool(self, tool: str | None) -> None:
        # One that is reachable but of no use goes on, to be refused by the grant that makes it so.
        if tool not in self.tools:
            _enforce("tool", lambda: decision.may_call(self.listed_tools, tool))

    def check_site(self, slug: str) -> None:
        _enforce("site", lambda: decision.may_enter(self.scope, slug))

    def check_type(self, name: str, operation: Operation) -> None:
        _enforce("type", lambda: decision.may_use_type(self.scope, name, operation.value))

    def check_read(self, content_type: Definition) -> None:
        self.check_write(content_type, Operation.READ)

    def check_write(
        self, content_type: Definition, operation: Operation, change: Change | None = None
    ) -> None:
        self.check_site(content_type.site)
        if change is None:
            return self.check_type(content_type.name, operation)
        return _enforce(
            "fields",
            lambda: decision.may_write(
                self.scope, content_type.name, operation.value, self._attempt(content_type, change)
            ),
        )

    def check_definition(self, name: str, operation: Operation) -> None:
        _enforce("definition", lambda: decision.may_define(self.scope, name, operation.value))

    def check_proposing(self) -> None:
        _enforce("operation", lambda: decision.may_propose(self.scope))

    def check_review(self, move: str) -> None:
        raise ReviewDenied(
            f"{quoted(move)} is a review move, which only a person may make. "
            "Propose the change in a change set and submit it; a person will review it.",
            move=move,
        )

    def check_operator(self) -> None:
        self.check_tool(None)

    def readable_sites(self) -> frozenset[str] | None:
        return None if EVERY in self.scope.sites else frozenset(self.scope.sites)

    def readable_types(self, site: SiteSchema) -> Sequence[Definition]:
        if not self.scope.covers_site(site.slug):
            return []
        return [each for each in site.types.values() if "read" in self.scope.grant_for(each.name).operations]

    def readable_fields(self, content_type: Definition) -> frozenset[str] | None:
        return self.scope.grant_for(content_type.name).read_fields

    def spend(self, cap: Cap, amount: int) -> None:
        spending.spend(self.credential, cap, amount)

    def reserve(self, amount: int) -> spending.Reservation:
        """Sets model spend aside, in millionths of a dollar. It is no call, but a refusal is recorded as one."""
        try:
            return spending.reserve(self.credential, amount)
        except CapExceeded as refusal:
            if self.call_id is None:
                record_refusal(self.credential, OpenCall(self.credential.id, MODEL_REQUEST), refusal)
            raise

    def describe(self) -> dict[str, Any]:
        sites = list_sites(self)
        scope = show_scope(self.credential.scope, sites)
        return self.author.document() | {
            "id": self.credential.id,
            "expires_at": self.credential.expires_at,
            "auto_publish": self.credential.auto_publisher_id is not None,
            "scope": scope,
            "in_words": scope_in_words(scope),
            "sites": [
                {
                    "slug": site.slug,
                    "locales": list(site.locales),
                    "types": [each.name for each in self.readable_types(site)],
                }
                for site in sites
            ],
            "tools": sorted(self.listed_tools),
            "caps": spending.caps_standing(self.credential),
            "llm_spend": spending.model_spend(self.credential),
        }

    def _attempt(self, content_type: Definition, change: Change) -> Attempt:
        where = self.scope.grant_for(content_type.name).where or ()
        slots = [Path(clause.field, clause.locale) for clause in where]
        entries = [
            _comparable(content_type, slots, data)
            for data in (change.before, change.after)
            if data is not None
        ]
        return Attempt(content_type.field_names, change.paths, change.unknown, entries)


def _comparable(content_type: Definition, slots: Sequence[Path], data: Data) -> Items:
    return {
        (field.id, slot.locale, field.kind.name): [
            field.kind.key(item) for item in items(field, value_at(data, slot))
        ]
        for slot in slots
        if (field := content_type.by_id.get(slot.field)) and field.localized == bool(slot.locale)
    }


def _enforce(part: str, decide: Callable[[], Denial | None]) -> None:
    try:
        denial = decide()
    except Exception:
        logger.exception("The policy failed, so the call is denied.")
        denial = Denial(part, "This credential's scope could not be applied. Tell its operator.", [], [])
    if denial is not None:
        named = {"content_type": denial.content_type} if denial.content_type else {}
        refused, allowed = list(denial.refused), list(denial.allowed)
        raise ScopeDenied(
            denial.detail, part=denial.part, **named, refused=refused, allowed=allowed, **denial.more
        )
