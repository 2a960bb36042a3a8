"""The tools that write one entry's draft."""

from typing import Any, Literal

from pydantic import Field

from agents.policy.surface import Need
from agents.tools.tool import Context, Writes, writes
from cms.core.actor import Operation
from cms.core.idempotency import Deed
from cms.core.shapes import Message, PositiveInt32
from cms.entries.deeds import entry_deed
from cms.entries.writes import Create, Delete, Restore, TextEdit, Update, base_number
from cms.schema.site_schema import get_content_type


class MessageArguments(Writes):
    message: Message = Field("", description="Why, for the history.")


class CreateEntryArguments(MessageArguments):
    type: str
    data: dict[str, Any] = Field(
        description="By field name. A reference is an entry id; a localized value is an object by locale."
    )


@writes(Need(("create",)), on_type=Operation.CREATE, destructive=False, idempotent=False)
def create_entry(context: Context, given: CreateEntryArguments) -> Deed[Any]:
    """Create a draft entry. It is not live until a person publishes it. In any text, cite a product's price or
    other fact as {{fact:ID.FIELD}} instead of typing it, and it stays current. Link to an entry as `entry:ID`."""
    content_type = get_content_type(context.actor, context.site, given.type, Operation.CREATE)
    return entry_deed(
        context.actor, context.site, Create(content_type.name, given.data, message=given.message)
    )


class UpdateEntryArguments(MessageArguments):
    id: str
    base_version: PositiveInt32 | Literal["latest"] = Field(description="The `version` that you read.")
    data: dict[str, Any] = Field(default_factory=dict, description="Only what changes. null clears a field.")
    edits: list[TextEdit] = Field(default_factory=list)


# Not idempotent: on the latest version, a text edit may apply again.
@writes(Need(("update",)), on_entry=Operation.UPDATE, destructive=True, idempotent=False)
def update_entry(context: Context, given: UpdateEntryArguments) -> Deed[Any]:
    """Change an entry's draft, by `data` or by `edits` to long text. What is live stays as it is: to change
    that, or many entries, use propose_changes. Cite facts as {{fact:ID.FIELD}}."""
    base = base_number(given.base_version)
    update = Update(context.entry.id, base, given.data, edits=given.edits, message=given.message)
    return entry_deed(context.actor, context.site, update)


class NameEntry(MessageArguments):
    id: str


@writes(Need(("delete",)), on_entry=Operation.DELETE, destructive=True, idempotent=True)
def delete_entry(context: Context, given: NameEntry) -> Deed[Any]:
    """Delete an entry that is not in use. It can be restored, and stays live until a person publishes that."""
    return entry_deed(context.actor, context.site, Delete(context.entry.id, message=given.message))


class RestoreEntryArguments(NameEntry):
    skip_unfit: bool = False


@writes(Need(("delete",)), on_entry=Operation.DELETE, destructive=False, idempotent=True)
def restore_entry(context: Context, given: RestoreEntryArguments) -> Deed[Any]:
    """Bring a deleted entry back as a draft."""
    return entry_deed(
        context.actor,
        context.site,
        Restore(context.entry.id, message=given.message, skip_unfit=given.skip_unfit),
    )
