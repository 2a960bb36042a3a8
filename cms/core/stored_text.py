"""What each table's text columns hold, so that erasure reaches every copy.

An app declares its tables in its `stored_text.py`. A test fails on a text or JSON column that nobody declares.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from django.apps import apps
from django.db.models import Field, Model, Q
from django.utils.module_loading import autodiscover_modules

_TEXT_TYPES = ("CharField", "TextField", "SlugField", "FileField", "JSONField", "BinaryField")
_PEOPLES_NAMES = ("author_name", "started_by_name")


@dataclass(frozen=True)
class StoredText:
    label: str
    # What a dry run calls its rows, such as "Comments".
    noun: str = ""
    # Columns in which an erased text is replaced. In JSON that is every string, and no key.
    erased: Sequence[str] = ()
    # Settings that would stop working if they were rewritten. A dry run lists them for the operator to change.
    reported: Sequence[str] = ()
    # Columns that hold no user's text. Keys, choices and names that end in `_id` or `_hash` need no mention.
    free: Sequence[str] = ()
    # For a JSON column, the only members that are rewritten. A text anywhere else in it is reported.
    members: Mapping[str, Collection[str]] = field(default_factory=dict)
    # Delete a row that holds the text, rather than rewrite it.
    drop: bool = False
    # The lookup from a row to its site. Rows with none are searched for every site.
    site: str | None = None
    # The column with the id of the entry that a row is erased with.
    entry: str | None = None
    # Given entries' ids, the rows that outlive them and may quote them. The entries' texts are replaced there.
    quoting: Callable[[Sequence[str]], Q] | None = None
    # Given a site's slug, the rows to remove with it. Those with foreign keys that lead to it go anyway.
    removed_with_site: Callable[[str], Q] | None = None

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    @property
    def erased_columns(self) -> list[str]:
        names = [each.name for each in self.model._meta.concrete_fields]
        return [*self.erased, *(name for name in _PEOPLES_NAMES if name in names)]


_declared: dict[str, StoredText] = {}
# Given a site's slug, and a type's name or None, phrases for what names it, such as "the credential `bot`".
# A site or a type is not removed while anything does, since a later one of that name would inherit it.
NAME_HOLDERS: list[Callable[[str, str | None], Iterable[str]]] = []


def declare_stored_text(*tables: StoredText) -> None:
    _declared.update({table.label: table for table in tables})


def stored_texts() -> list[StoredText]:
    autodiscover_modules("stored_text")
    return list(_declared.values())


def undeclared_columns() -> list[str]:
    declared = {
        f"{table.label}.{name}"
        for table in stored_texts()
        for name in (*table.erased_columns, *table.reported, *table.free)
    }
    columns = (
        f"{model._meta.label}.{column.name}"
        for model in apps.get_models()
        for column in model._meta.concrete_fields
        if _may_hold_text(column)
    )
    return [column for column in columns if column not in declared]


def _may_hold_text(column: "Field[object, object]") -> bool:
    is_name = column.primary_key or column.choices or column.name.endswith(("_id", "_hash", "author_kind"))
    return column.get_internal_type() in _TEXT_TYPES and not is_name
