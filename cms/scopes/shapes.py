"""A scope as it is written."""

from typing import Any, Literal

from pydantic import Field

from cms.core.shapes import Shape

READ_LIMITS = ("read_fields", "read_entries", "read_where", "read_view")
WRITE_LIMITS = ("fields", "locales", "entries", "where")


class GrantShape(Shape):
    operations: list[str] = Field(default_factory=list, max_length=20)
    fields: list[str] | None = Field(None, max_length=1000, description="The only fields that it may change.")
    read_fields: list[str] | None = Field(None, max_length=1000, description="The only fields that it sees.")
    locales: list[str] | None = Field(
        None, max_length=200, description="It changes only localized fields, in these."
    )
    where: dict[str, Any] | None = Field(
        None, max_length=20, description="It writes only entries that match."
    )
    read_where: dict[str, Any] | None = Field(
        None, max_length=20, description="It sees only entries that match."
    )
    entries: list[str] | None = Field(
        None, max_length=1000, description="The ids of the only entries that it may write."
    )
    read_entries: list[str] | None = Field(
        None, max_length=1000, description="The ids of the only entries that it sees."
    )
    read_view: Literal["draft", "live"] | None = Field(
        None, description="With `live`, it only reads, and sees no draft and no history."
    )


class ScopeShape(Shape):
    sites: list[str] = Field(default_factory=list, max_length=1000)
    types: dict[str, GrantShape] = Field(default_factory=dict, max_length=1000)
    definitions: bool = True
