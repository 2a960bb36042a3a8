"""Which type a file is for, when its name is none: `products (2).csv`, or `stock-2026-03-01.xlsx`."""

from collections.abc import Sequence

from cms.core.errors import Invalid
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading.field_names import comparable_name
from cms.transfer.reading.source import Document, Source
from cms.wording import listed, quoted

_MOST = 0.8


def matching_type(source: Source, headers: Sequence[str]) -> str:
    """The type whose fields the columns are, or else the name that the options or the file give."""
    own = source.type_name
    if source.options.type or not source.options.match_type or own in source.known:
        return own
    columns = [each for each in headers if each and not each.startswith("_")]
    merits = {}
    for name, about in source.known.items():
        spellings, fields = _spellings(about), {each["name"] for each in about["fields"]}
        # An export has a column for each locale, such as `title.de`.
        filled = [
            spellings.get(comparable_name(each)) or spellings.get(comparable_name(each.partition(".")[0]))
            for each in columns
        ]
        found = [each for each in filled if each]
        if name == ASSET_TYPE or len(found) < max(2, _MOST * len(columns)):
            continue
        # Many a type has a title and a body, so the columns must also be most of its own, or the name must agree.
        usual = set(about.get("headers", {}).values()) or fields
        share = max(len(each & set(found)) / len(each) for each in (usual, fields))
        is_named = comparable_name(name).removesuffix("s") in comparable_name(own)
        if is_named or share >= _MOST:
            merits[name] = (is_named, len(found), share)
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise Invalid.at("--type", f"The columns fit more than one type: {listed(best)}. Choose one.")
    if best:
        message = (
            f"The columns are those of {quoted(best[0])}, so the rows go there. Pass --type for another."
        )
        source.notes.add("matched_type", message)
    return best[0] if best else own


def _spellings(about: Document) -> dict[str, str]:
    """Each field's name by the ways in which a header may spell it."""
    pairs = [(each.get(key, ""), each["name"]) for key in ("label", "name") for each in about["fields"]]
    return {comparable_name(text): name for text, name in [*pairs, *about.get("headers", {}).items()] if text}
