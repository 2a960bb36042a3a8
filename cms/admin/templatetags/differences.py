"""`{% difference field before after titles %}`: how one part of a field changes, as a reviewer needs to see it."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from cms.admin.conventions import get_convention
from cms.admin.message_wording import check_label, field_label, with_titles
from cms.admin.templatetags.components import badge, code_spans
from cms.admin.word_diff import revealed, word_diff_html
from cms.core.invisible_characters import HIDDEN, SHOWN_IN_REVIEW, code_point
from cms.schema.facts import EMBED, ENTRY_LINK, FACT, LINKED, mentions_in
from cms.schema.field import Field, label_for
from cms.schema.values import items_of

register = template.Library()
register.filter(revealed)
register.filter(check_label)
register.filter(with_titles)
register.simple_tag(field_label)
_NOTHING = SafeString('<span class="muted">empty</span>')
_MOST_HIDDEN = 10
_BRIEF = 160
_MENTION = re.compile(f"{FACT.pattern}|{ENTRY_LINK.pattern}|{EMBED.pattern}")
Titles = Mapping[str, str]


@register.simple_tag
def difference(field: Field, before: Any, after: Any, titles: Titles | None = None) -> SafeString:
    """The values are as presented. `titles` names the entries that they refer to or cite, by id."""
    titles = titles or {}
    if is_short(field):
        old, new = (short_value(field, each, titles) for each in (before, after))
        if before is None or after is None:
            return format_html(
                '<div class="difference"><{0}>{1}</{0}></div>',
                *(("ins", new) if before is None else ("del", old)),
            )
        change = percent(percent_change(field, before, after))
        return format_html('<div class="difference"><del>{}</del> → <ins>{}</ins> {}</div>', old, new, change)
    texts = ("\n".join(_lines(field, each, titles, "")) for each in (before, after))
    (old_links, old_ids), (links, ids) = (_pointers(field, each) for each in (before, after))
    added = [("Links to", revealed(each)) for each in links if each not in old_links]
    added += [
        (verb, revealed(titles[each])) for verb, each in ids if (verb, each) not in old_ids and each in titles
    ]
    notes = format_html_join("", "<li>{} <bdi>{}</bdi></li>", added)
    return format_html(
        '<div class="difference text">{}</div><ul class="link-targets">{}</ul>',
        _with_mentions_named(word_diff_html(*texts), titles),
        notes,
    )


@register.simple_tag
def whole_value(field: Field, part: Any, titles: Titles) -> SafeString:
    text = _with_mentions_named(revealed("\n".join(_lines(field, part, titles, ""))), titles)
    return format_html('<div class="difference text">{}</div>', text)


@register.simple_tag
def value_in_brief(field: Field, part: Any, titles: Titles) -> SafeString:
    text = ", ".join(line.strip().removeprefix("• ") for line in _lines(field, part, titles, ""))
    return revealed(Truncator(text).chars(_BRIEF))


def _with_mentions_named(html: SafeString, titles: Titles) -> SafeString:
    """Names each fact, link and picture. This is done after the diff and in markup, so that text cannot imitate one."""

    def name(found: re.Match[str]) -> str:
        if (target := found[3] or found[4]) in titles:
            # The id's end tells apart two entries of one title.
            chip = '<span class="named-fact" title="{}"><bdi>{}</bdi> …{}</span>'
            return format_html(chip, found[0], revealed(titles[target]), target[-4:])
        if found[1] not in titles or not found[2].isidentifier():
            return found[0]
        chip = '<span class="named-fact" title="{}">{} of <bdi>{}</bdi></span>'
        return format_html(chip, found[0], found[2], revealed(titles[found[1]]))

    return SafeString(_MENTION.sub(name, html))


@register.filter
def is_short(field: Field) -> bool:
    return not field.many and field.kind.index is not None and not field.kind.is_prose


@register.simple_tag
def short_value(field: Field, value: Any, titles: Titles) -> SafeString:
    return _NOTHING if value is None else revealed(_text(field, value, titles))


def percent_change(field: Field, before: Any, after: Any) -> Decimal | None:
    if field.kind.name not in ("integer", "decimal") or not before or after is None:
        return None
    old, new = Decimal(repr(before)), Decimal(repr(after))
    return (new - old) / abs(old) * 100


@register.filter
def percent(change: Decimal | None) -> SafeString:
    if change is None:
        return SafeString("")
    return format_html(
        '<span class="badge {}">{}%</span>',
        "warn" if abs(change) > 20 else "",
        get_convention().grouped(f"{change:+.1f}").replace("-", "−"),
    )


def _text(field: Field, item: Any, titles: Titles) -> str:
    if field.kind.is_link:
        # The id's end tells apart two entries of one title.
        return f"{titles[item]} (…{item[-4:]})" if item in titles else str(item)
    if field.kind.name == "json":
        return json.dumps(item, indent=2, ensure_ascii=False)
    return get_convention().show(field, item)


def _members(field: Field, item: Any) -> Iterator[tuple[Field, Any]]:
    fields, data = (field.blocks[item["type"]].fields, item["data"]) if field.blocks else (field.fields, item)
    return ((inner, data[inner.name]) for inner in fields if inner.name in data)


def _lines(field: Field, part: Any, titles: Titles, indent: str, label: str = "") -> Iterator[str]:
    for item in items_of(field, part):
        lead = f"{indent}{'• ' if field.many else ''}{label}"
        if not field.is_nested:
            yield lead + _text(field, item, titles)
            continue
        if lead.strip():
            yield lead + (field.blocks[item["type"]].label if field.blocks else "")
        for inner, value in _members(field, item):
            yield from _lines(
                inner, value, titles, f"{indent}    " if lead.strip() else indent, f"{inner.label}: "
            )


def _pointers(field: Field, part: Any) -> tuple[dict[str, None], dict[tuple[str, str], None]]:
    """Where its links really lead once rendered, and the entries that its text names."""
    links: dict[str, None] = {}
    ids: dict[tuple[str, str], None] = {}
    for item in items_of(field, part):
        if field.is_nested:
            for inner_links, inner_ids in (_pointers(*member) for member in _members(field, item)):
                links |= inner_links
                ids |= inner_ids
        elif field.kind.is_prose:
            links |= dict.fromkeys(field.kind.link_targets(item))
            for each in mentions_in(item):
                ids["Links to" if each.field == LINKED else "Cites or embeds", each.entry] = None
    return links, ids


@register.simple_tag
def entry_link(site: str, entry_id: str, titles: Titles) -> SafeString:
    url = reverse("admin:entry", args=[site, entry_id])
    return format_html(
        '<a class="link" href="{}"><bdi>{}</bdi></a>', url, revealed(titles.get(entry_id, entry_id))
    )


@register.simple_tag
def definition_difference(before: Mapping[str, Any] | None, after: Mapping[str, Any]) -> SafeString:
    """A line for the type's own keys, and one for each field that differs."""
    old, new = (_definition_lines(each) if each else {} for each in (before, after))
    lines = (
        (word_diff_html(old.get(key, ""), new.get(key, "")),)
        for key in old | new
        if old.get(key) != new.get(key)
    )
    return format_html_join("", '<div class="difference text text-xs">{}</div>', lines)


def _definition_lines(definition: Mapping[str, Any]) -> dict[str, str]:
    own = {key: value for key, value in definition.items() if key not in ("fields", "revision")}
    holders = {"": own} | {field["name"]: field for field in definition["fields"]}
    return {name: json.dumps(holder, ensure_ascii=False) for name, holder in holders.items()}


@register.filter
def field_caption(field: Field) -> SafeString:
    """A field's label, with its name if the two differ. An agent can write labels, so a label alone could mislead."""
    if field.label.casefold() == label_for(field.name).casefold():
        return revealed(field.label)
    return format_html("<bdi>{}</bdi> <code>{}</code>", revealed(field.label), field.name)


@register.filter
def part_caption(part: Any) -> SafeString:
    """Of anything that has a `field` and a `locale`."""
    caption = field_caption(part.field)
    return format_html("{} {}", caption, badge(part.locale)) if part.locale else caption


@register.filter
def with_code_points(text: str) -> str:
    """For places that take no markup, such as a page's title."""
    return SHOWN_IN_REVIEW.sub(lambda found: f"[{code_point(found[0])}]", text)


@register.filter
def hidden_characters(typed: object) -> str:
    """The hidden characters in a form control's value, which the control itself cannot show."""
    return "".join(dict.fromkeys(HIDDEN.findall(typed)))[:_MOST_HIDDEN] if isinstance(typed, str) else ""


@register.filter
def of_key(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def title_for(titles: Titles, entry_id: str) -> SafeString:
    return revealed(titles.get(entry_id, "Untitled"))


@register.simple_tag(takes_context=True)
def message_about(context: template.Context, message: str, field: str | None) -> SafeString:
    """A note or a finding, with titles for its ids and labels for its check and its field."""
    message = re.sub(
        r"^`([^`]+)`(?= (?:blocks|warns): )", lambda found: f"“{check_label(found[1])}”", message
    )
    if field:
        message = message.replace(f"`{field}`", f"“{field_label(context['site'], field)}”")
    return code_spans(with_titles(message, context.get("titles") or {}))
