"""What the entry routes take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from cms.core import limits
from cms.core.paging import Paging
from cms.core.shapes import Message, PositiveInt32, Shape
from cms.entries.locales import LocaleChoice
from cms.entries.reading.serializing import ReadOptions
from cms.entries.writes import TextEdit

ViewChoice = Annotated[
    Literal["draft", "live"] | None, Field(description="`draft`, unless the scope reads only what is live.")
]


class VersionQuery(Shape):
    locale: str | None = Field(None, description="Show localized fields in this locale alone.")
    fields: str | None = Field(None, description="Only these fields: `name,price`.")
    expand: str | None = Field(None, description="Show these references as entries.")

    def read_options(self, *, resolved: bool = False) -> ReadOptions:
        return ReadOptions(
            view=self.view if isinstance(self, EntryQuery) else None,
            locale=self.locale,
            fields=None if self.fields is None else split_names(self.fields),
            expand=() if self.expand is None else split_names(self.expand),
            resolved=resolved,
            with_path=True,
        )


def split_names(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip() for text in texts for name in text.split(",")))


class EntryQuery(VersionQuery):
    view: ViewChoice = None


class ResolvedQuery(EntryQuery):
    version: PositiveInt32 | None = None


class FilterQuery(Paging):
    """`data.price__gte=10`, with `exact`, `ne`, `in`, `gt`, `gte`, `lt`, `lte`, `contains`, `icontains`,
    `isnull` or `stale`.

    `data.product.vendor` steps through a reference.
    """

    model_config = ConfigDict(extra="allow")

    status: Literal["draft", "live", "changed"] | None = None
    q: str | None = Field(None, description="Words that must all occur in the entry.")
    id__in: str | None = Field(None, description="Entry ids, with commas between.")

    def filters(self) -> dict[str, Any]:
        own = {name: getattr(self, name, None) for name in ("status", "q", "id__in", "sort")}
        return {name: value for name, value in own.items() if value is not None} | (self.model_extra or {})


class ListQuery(EntryQuery, FilterQuery):
    __doc__ = FilterQuery.__doc__
    model_config = ConfigDict(extra="allow")

    sort: str | None = Field(None, description="`data.price`, `created_at` or `updated_at`; `-` reverses.")
    columns: str | None = Field(
        None, description="`name,price`. The answer then has `columns` and `rows` in place of `results`."
    )


class SummaryQuery(FilterQuery):
    __doc__ = FilterQuery.__doc__

    group_by: list[str] = Field(default_factory=list, description="`vendor`, or `product.vendor`.")
    measure: list[str] = Field(
        default_factory=list,
        description="`count`, or `sum`, `avg`, `min` or `max`, as in `sum(price*stock)`.",
    )
    view: Literal["draft", "live"] | None = None
    locale: str | None = Field(None, description="For localized fields that are named without one.")
    limit: int = Field(limits.PAGE_SIZE, ge=1, le=limits.PAGE_SIZE)


class DeletedQuery(Paging):
    type: str | None = None


class WhereUsedQuery(Paging):
    field: str | None = Field(None, description="Only those that cite this field as a fact.")
    view: Literal["draft", "live"] | None = None


class Noted(Shape):
    message: Message = ""


class NewEntry(Noted):
    data: dict[str, Any]


class EntryPatch(Noted):
    base_version: PositiveInt32 | Literal["latest"]
    data: dict[str, Any] = Field(default_factory=dict, description="A merge patch (RFC 7396).")
    edits: list[TextEdit] = Field(default_factory=list)


class EntryPut(NewEntry):
    """All the data. An entry as GET returned it is a valid body, with its `version` as the base."""

    base_version: PositiveInt32 | None = None
    version: PositiveInt32 | None = None
    id: str | None = None
    type: str | None = None
    partial: bool = False
    deleted: bool = False
    # The rest of an entry or version document, which only Remit sets.
    live_version: Any = None
    status: Any = None
    created_at: Any = None
    updated_at: Any = None
    updated_by: Any = None
    published_at: Any = None
    first_published_at: Any = None
    locale_status: Any = None
    path: Any = None
    changed: Any = None
    changed_locales: Any = None
    proposals: Any = None
    field: Any = None
    snippet: Any = None
    parent: Any = None
    operation: Any = None
    revision: Any = None
    change_set: Any = None
    call: Any = None


class Deletion(Noted):
    base_version: PositiveInt32 | Literal["latest"] | None = None


class Restoring(Noted):
    skip_unfit: bool = Field(False, description="Go on without the values that no longer fit their fields.")


class Reversion(Restoring):
    version: PositiveInt32
    base_version: PositiveInt32 | None = None


FindingIds = Annotated[
    list[str] | None,
    Field(description="The ids of the findings that you saw. `override` then passes no others."),
]


class LocalesToUnpublish(Shape):
    locales: list[str] | None = Field(None, min_length=1, description="Only these locales.")


class LocalesToPublish(Shape):
    locales: list[str] | None = Field(None, description="Only these locales.")
    shared: bool | None = Field(None, description="With `locales`: the fields that are not localized too.")

    @property
    def part(self) -> LocaleChoice:
        return LocaleChoice(self.locales, self.shared)


class Publishing(LocalesToPublish):
    version: PositiveInt32 = Field(description="The version that you saw.")
    override: Message | None = Field(None, description="A reason to publish past a failed check.")
    findings: FindingIds = None


class AuthorDocument(BaseModel):
    kind: Literal["person", "agent", "system"]
    name: str


class PendingProposal(BaseModel):
    change_set: str
    title: str
    status: str


class EntryDocument(BaseModel):
    id: str
    type: str
    version: int
    live_version: int | None
    status: Literal["draft", "live", "changed"]
    locale_status: dict[str, Literal["draft", "live", "changed"]] = Field(
        default_factory=dict,
        description="On the draft of a translated type, for each locale that has a value.",
    )
    deleted: bool
    created_at: datetime
    updated_at: datetime
    updated_by: AuthorDocument
    published_at: datetime | None
    first_published_at: datetime | None
    data: dict[str, Any]
    path: str | None = Field(None, description="If its type has a `path`.")
    changed: list[str] = Field(default_factory=list, description="On a write's answer, and on a version.")
    proposals: list[PendingProposal] = Field([], description="Your unfinished change sets that change it.")
    partial: bool = Field(False, description="Cut, expanded or resolved, and so no body for PUT.")


class VersionDocument(EntryDocument):
    changed_locales: dict[str, list[str]] = Field(default_factory=dict, description="By localized field.")
    parent: int | None
    operation: Literal["create", "update", "delete", "restore", "publish", "unpublish"]
    message: str
    revision: int
    change_set: str | None
    call: str | None
    dropped: dict[str, Any] = Field(default_factory=dict, description="Values of fields since dropped.")


class EventDocument(BaseModel, extra="allow"):
    id: str
    name: str
    at: datetime
    actor: AuthorDocument


class SummaryDocument(BaseModel):
    columns: list[str]
    rows: list[list[Any]]
    next: str | None


class UseDocument(BaseModel):
    id: str
    type: str
    title: str | None
    uses: list[dict[str, str | None]]
