"""What a field kind provides, and the registry of them."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

from django.utils.html import linebreaks

from cms.core.errors import Invalid, KindNotInstalled
from cms.core.shapes import Shape
from cms.schema.facts import Mention, mentions_in, without_mentions
from cms.schema.markup.active_markup import ActiveMarkup
from cms.schema.markup.blocks import plain_blocks
from cms.schema.markup.editor_nodes import EditorBlock, editor_blocks
from cms.schema.markup.entry_links import EntryUrl, address_plain_links
from cms.schema.markup.link_targets import links_in_plain_text
from cms.schema.markup.pictures import AltText
from cms.schema.markup.sanitizing import AssetUrl
from cms.wording import quoted

Options = Mapping[str, Any]


class Kind:
    """One item of a field. Lists, locales and absence are handled for every kind alike."""

    name: ClassVar[str]
    # What people call it, if that is not its name.
    label: ClassVar[str] = ""
    # For a team's own kind: how a value is written, as agents are told in the type's JSON Schema.
    format: ClassVar[str] = ""
    # The keys that this kind adds to a field's definition.
    Settings: ClassVar[type[Shape]] = Shape
    # How items are compared in filters, sorting and `unique`. None: they cannot be.
    index: ClassVar[Literal["number", "text"] | None] = None
    # Its text sorts as in a dictionary, and not by code point.
    sorts_by_letter: ClassVar[bool] = False
    # Running text: it can cite facts, embed assets and be changed by a text edit.
    is_prose: ClassVar[bool] = False
    # Prose with markup, which delivery can render as HTML.
    is_formatted: ClassVar[bool] = False
    # A front end puts it in a page as it is, so delivery cleans it.
    is_html: ClassVar[bool] = False
    # The static path of the module that writes the formatted editor's nodes as this kind. See `editor_blocks`.
    editor_script: ClassVar[str] = ""
    # Its values are text that search finds by word.
    is_searchable: ClassVar[bool] = False
    # Short enough to be cited as a fact.
    is_fact: ClassVar[bool] = False
    # For `unique`, values that differ only in case are the same.
    is_caseless: ClassVar[bool] = False
    # Holds the id of another entry.
    is_link: ClassVar[bool] = False

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith("cms.")

    def clean(self, value: Any, options: Options) -> Any:
        """The value to store, or `Invalid`."""
        return value

    def schema(self, options: Options) -> dict[str, Any]:
        return {}

    def from_text(self, text: str) -> Any:
        """Reads a value as a filter, a form or a table's cell spells it. `to_text` writes it so."""
        return text

    def to_text(self, value: Any, options: Options) -> str:
        return str(value)

    def key(self, value: Any) -> float | str:
        """What is compared, of the type that `index` names."""
        return value

    def escape(self, fact: str) -> str:
        """Makes a fact plain text inside this kind."""
        return fact

    def tightens(self, old: Options, new: Options) -> bool:
        """Whether a value that fitted the old settings might not fit the new."""
        return old != new

    def targets(self, options: Options) -> list[str]:
        """The types that a link may point at; none means any."""
        return []

    # The rest is asked about a text that an item holds. These defaults read it as text without markup.

    def mentions(self, text: str) -> Iterable[Mention]:
        """The facts that prose cites, the assets that it embeds and the entries that it links to."""
        return mentions_in(text)

    def address_entry_links(self, text: str, entry_url: EntryUrl) -> str:
        """With an address for each `entry:<id>`. A link that gets none is left as its words."""
        return address_plain_links(text, entry_url)

    def link_targets(self, text: str) -> list[str]:
        """Where its links lead once it is rendered."""
        return links_in_plain_text(text)

    def active_markup(self, text: str) -> set[ActiveMarkup]:
        """What in it would run, or load another page, if a front end rendered it without cleaning."""
        return set()

    def plain_text(self, text: str) -> str:
        """Its own words, without markup, facts or assets. Search indexes this."""
        return without_mentions(text)

    def unescape(self, text: str) -> str:
        """With each escaped character as itself, and the markup left in."""
        return text

    def readings(self, text: str) -> set[str]:
        """Each way that a reader might see it. A check that looks for words looks in all of them."""
        return {text}

    def split_blocks(self, text: str) -> list[str]:
        """Its top-level blocks, such as paragraphs. Joined again, they are the text."""
        return plain_blocks(text)

    def outline(self, text: str) -> Iterable[tuple[bool, str]]:
        """Its headings and paragraphs at any depth, each with whether it is a heading. Passages are made of these."""
        return [(False, block) for block in self.split_blocks(text)]

    def editor_blocks(self, text: str) -> list[EditorBlock]:
        """Each block with what the formatted editor shows for it. By default that is its source."""
        return editor_blocks(self.split_blocks(text), lambda _: [])

    def describe_pictures(self, text: str, alt_of: AltText) -> str:
        """With the asset's alt text on each embedded picture that has none of its own."""
        return text

    def to_html(self, text: str, asset_url: AssetUrl | None = None) -> str:
        """HTML that is safe to put in a page."""
        return linebreaks(text, autoescape=True)

    # A field that changes from one formatted kind to another has its text converted, by way of HTML.

    def export_html(self, text: str) -> str:
        """HTML that says all that the text does, with its facts, assets and links as they are stored."""
        return text

    def import_html(self, html: str) -> str:
        """The text that renders as that HTML does."""
        return html


FIELD_KINDS: dict[str, Kind] = {}


def installed_kind(name: str) -> Kind:
    """Of a stored field, whose kind may have come from an app that this process lacks."""
    if name not in FIELD_KINDS:
        raise KindNotInstalled(
            f"The field kind {quoted(name)} is not installed, and a stored field has it. "
            "Set REMIT_SETTINGS to the settings that list its app, for every Remit process."
        )
    return FIELD_KINDS[name]


def register_field_kind(kind: type[Kind]) -> type[Kind]:
    FIELD_KINDS[kind.name] = kind()
    return kind


def expected(what: str, value: Any) -> Invalid:
    names = {
        str: "text",
        bool: "a boolean",
        int: "a number",
        float: "a number",
        list: "a list",
        dict: "an object",
    }
    return Invalid.at("", f"Expected {what}, not {names.get(type(value), 'null')}.")


def has_tighter_bounds(old: Options, new: Options, *, lower: str, upper: tuple[str, ...]) -> bool:
    if lower in new and (lower not in old or new[lower] > old[lower]):
        return True
    return any(key in new and (key not in old or new[key] < old[key]) for key in upper)
