"""The template tags that admin pages are built from. Each has its markup in `templates/components/`."""

import re
from datetime import UTC, datetime
from typing import Any

from django import template
from django.forms import BaseForm, BoundField
from django.forms.utils import flatatt
from django.template import Context
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from cms.admin.conventions import get_convention
from cms.admin.message_wording import ID_SPAN, for_people
from cms.admin.word_diff import revealed
from cms.core.ids import is_id

register = template.Library()

_TONES = {
    "good": "active approved delivered finished live passed published succeeded",
    "warn": "capped changed changes_requested paused refused step_limit warn",
    "bad": "block deleted denied error failed failing rejected revoked",
    "info": "pending running scheduled submitted",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_TICKED = re.compile(r"`([^`]+)`")
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))
_RECENT_SECONDS = 7 * 86400


def _attributes(given: dict[str, Any]) -> SafeString:
    """`data_x="1"` becomes `data-x="1"`. What is None, False or empty is left out."""
    kept = {name.replace("_", "-"): value for name, value in given.items() if value not in (None, "")}
    return flatatt(kept)


def _render_component(name: str, /, **values: Any) -> SafeString:
    return render_to_string(f"components/{name}.html", values)


def _address(to: str, parts: tuple[Any, ...]) -> str:
    """A tag takes an address, or a route's name and then its parts."""
    return reverse(to, args=parts) if to and to.startswith("admin:") else to


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', name)


@register.simple_tag
def crumb(label: str, url: str, *parts: Any) -> SafeString:
    return format_html('<li><a href="{}">{}</a></li>', _address(url, parts), label)


@register.simple_block_tag
def card(content: str, title: str = "", **options: Any) -> SafeString:
    return _render_component("card", content=content, title=title, **options)


@register.simple_block_tag
def table(content: str, label: str, stacks: bool = False) -> SafeString:
    return _render_component("table", content=content, label=label, stacks=stacks)


@register.simple_tag(takes_context=True)
def sort_header(
    context: Context, label: str, key: str, numeric: bool = False, default: str = ""
) -> SafeString:
    query = context["request"].GET.copy()
    direction = {key: "ascending", f"-{key}": "descending"}.get(query.get("sort") or default)
    query["sort"] = f"-{key}" if direction == "ascending" else key
    for position in ("cursor", "page"):
        query.pop(position, None)
    return _render_component(
        "sort_header", label=label, query=query.urlencode(), direction=direction, numeric=numeric
    )


@register.simple_tag(takes_context=True)
def pager(context: Context, next_cursor: object, parameter: str = "cursor") -> SafeString:
    query = context["request"].GET.copy()
    past_first = bool(query.pop(parameter, None))
    first = query.urlencode()
    query[parameter] = str(next_cursor)
    return _render_component(
        "pager", past_first=past_first, first=first, next=next_cursor and query.urlencode()
    )


@register.simple_tag
def badge(label: object, tone: str = "") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.simple_tag
def status(word: str) -> SafeString:
    """A badge in the colour that this word has everywhere."""
    return badge(str(word).replace("_", " ").capitalize(), _TONE_OF.get(str(word), ""))


@register.simple_tag
def who(kind: str, name: str, url: str = "") -> SafeString:
    return _render_component("who", kind=str(kind), name=name, url=url)


@register.simple_tag
def when(moment: datetime | str | None, never: str = "Never") -> SafeString:
    if not moment:
        return format_html('<span class="muted">{}</span>', never)
    at = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    at = at.astimezone(get_convention().zone)
    exact = f"{at:%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), exact, _in_words(at))


@register.simple_tag
def local_time(moment: datetime) -> SafeString:
    """The browser's script puts it in the reader's own time."""
    at = moment.astimezone(UTC)
    words = f"{at.day} {at:%b %Y, %H:%M} UTC"
    return format_html('<time datetime="{}" data-on-the-clock>{}</time>', at.isoformat(), words)


def _in_words(at: datetime) -> str:
    ago = (timezone.now() - at).total_seconds()
    if abs(ago) > _RECENT_SECONDS:
        return get_convention().day(at.date())
    for seconds, unit in _UNITS:
        if abs(ago) >= seconds:
            amount = round(abs(ago) / seconds)
            span = f"{amount} {unit}{'s' if amount > 1 else ''}"
            return f"{span} ago" if ago > 0 else f"in {span}"
    return "just now" if ago >= 0 else "in under a minute"


@register.simple_tag
def field(bound: BoundField, label: str = "") -> SafeString:
    return _render_component("field", field=bound, label=label or bound.label)


@register.simple_tag
def form_errors(form: BaseForm) -> SafeString:
    return _render_component("form_errors", form=form)


@register.simple_tag
def button(
    label: str, href: str = "", *parts: Any, icon: str = "", tone: str = "", **attributes: Any
) -> SafeString:
    """A link if it has `href`, else a submit button. `confirm="Sure?"` asks first."""
    attributes["data_confirm"] = attributes.pop("confirm", None)
    return _render_component(
        "button",
        label=label,
        href=_address(href, parts),
        icon=icon,
        tone=tone,
        attributes=_attributes(attributes),
    )


@register.simple_tag(takes_context=True)
def post_button(context: Context, label: str, url: str, *parts: Any, **options: Any) -> SafeString:
    return _render_component(
        "post_button",
        url=_address(url, parts),
        button=button(label, **options),
        csrf_token=context["csrf_token"],
    )


@register.simple_tag(takes_context=True)
def tab(
    context: Context, label: str, url: str, *parts: Any, count: int = 0, current: bool | None = None
) -> SafeString:
    url = _address(url, parts)
    current = context["request"].path == url if current is None else current
    return _render_component("tab", label=label, url=url, count=count, current=current)


@register.simple_block_tag
def empty_state(content: str, title: str, icon: str = "inbox") -> SafeString:
    return _render_component("empty_state", content=content, title=title, icon=icon)


@register.simple_block_tag
def step(
    content: str, title: str, label: str = "", href: str = "", *parts: Any, **options: Any
) -> SafeString:
    return _render_component(
        "step", content=content, title=title, label=label, href=_address(href, parts), **options
    )


@register.simple_block_tag
def notice(content: str, tone: str = "info") -> SafeString:
    return _render_component("notice", content=content, tone=tone)


@register.simple_tag
def copy_button(text: str, label: str = "Copy") -> SafeString:
    return button(label, icon="content_copy", tone="small", type="button", data_copy=text)


@register.simple_tag
def snippet(text: str) -> SafeString:
    return _render_component("snippet", text=text)


@register.simple_tag
def secret(text: str, noun: str, reload_as: str) -> SafeString:
    return _render_component("secret", text=text, noun=noun, reload_as=reload_as)


@register.filter
def code_spans(sentence: object) -> SafeString:
    """A message as HTML, in a person's words and with titles for its ids."""
    return verbatim_spans(for_people(str(sentence)))


@register.filter
def verbatim_spans(text: object) -> SafeString:
    """Someone's own words as HTML: all of them escaped, nothing invisible, and their `names` set as code."""

    def span(found: re.Match[str]) -> str:
        return (ID_SPAN if is_id(found[1]) else "<code>{}</code>").format(found[1])

    return mark_safe(_TICKED.sub(span, revealed(text)))


@register.filter
def thousands(number: object) -> str:
    return get_convention().grouped(str(number)) if type(number) in (int, float) else str(number)


@register.filter
def counted(number: int, nouns: str) -> str:
    """`3|counted:"call"`, or with the plural where that takes more than an s: `3|counted:"entry,entries"`."""
    one, _, many = nouns.partition(",")
    return f"{thousands(number)} {one if number == 1 else many or one + 's'}"
