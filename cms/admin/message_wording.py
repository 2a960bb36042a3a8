"""Messages are written once, for programs. These say them as a person needs: with labels and titles."""

import re
from collections.abc import Callable, Mapping

from django.http import HttpResponse
from django.utils.html import format_html

from cms.admin.word_diff import revealed
from cms.core.ids import ID_PATTERN, ids_in
from cms.schema.field import label_for
from cms.schema.site_schema import SiteSchema

# Where in a request a fault is. It starts a sentence, as in `operations.0.data.price: Too low.`
_PATH = re.compile(
    r"(?:^|(?<=[.?:] ))"
    r"((?:operations|data|edits|config|definition|fields|scope|caps|delivery|default)(?:\.[\w*-]+)+|[a-z][a-z_]*)"
    r": (?=[A-Z`“]|[a-z_.\d]+: )"
)
# Steps that only say how a request is built, or whose messages say what they are about.
_UNSAID_STEPS = {
    "operations",
    "data",
    "edits",
    "config",
    "definition",
    "scope",
    "types",
    "at",
    "revert_at",
    "file",
}
# What a program is told to do, and what a person does instead.
_ADVICE = {
    re.compile(pattern): words
    for pattern, words in {
        r"Read it again(?: \(it is at version \d+\))? and redo the change": "Open it again and redo the change",
        r"This change set is `changes_requested`": "This change set is `back with its proposer`",
        r"is `([a-z ]+)`, which does not allow `[\w-]+`\. It allows: [^.]*\.": r"is \1 now, so that cannot be done.",
        r"reason in `override`": "reason",
        r", or send the `digest` that you reviewed": "",
        r" Read it with `view=draft`\.": "",
        r"Add one with `remit user add`": "Add one under People",
        r" `remit token list` shows the ids\.": "",
        r"An upload brings one, as does an import with --media": "An upload brings one",
        r"Add it to `read_fields`": "Tick it under “Sees only some fields”",
        r"Add it to `read_entries`": "Tick it under “Sees only some entries”",
    }.items()
}
# The checks that are built in. Any other has the name that an operator gave it.
_CHECK_LABELS = {
    "active_markup": "Active markup",
    "auto_publish": "Automatic publishing",
    "cited_fact": "Cited fact",
    "dangling": "Broken link",
    "llm_judge": "Model as judge",
    "not_live": "Link to a draft",
    "private_fact": "Private fact",
    "required": "Required field",
    "revision_fit": "Entries must fit",
    "schema": "Invalid value",
}
# What `code_spans` makes of a quoted id, until the page is whole and all its titles can be read at once.
ID_SPAN = '<code class="id">{}</code>'
_ID_SPAN = re.compile(ID_SPAN.format(f"({ID_PATTERN})"))


def for_people(message: str) -> str:
    if ": " in message:
        message = _PATH.sub(lambda found: _path_in_words(found[1]), message)
    for pattern, words in _ADVICE.items():
        message = pattern.sub(words, message)
    return message


def with_titles(message: str, titles: Mapping[str, str]) -> str:
    """With each entry's title in place of its id."""
    for entry_id in set(ids_in(message)) & titles.keys():
        message = re.sub(f"`?{entry_id}`?", f"“{titles[entry_id]}”".replace("\\", "\\\\"), message)
    return message


def as_plain_text(message: str, titles: Mapping[str, str]) -> str:
    """For a script to show, where nothing is set as code."""
    return re.sub("`([^`]*)`", r"“\1”", for_people(with_titles(message, titles)))


def check_label(name: str) -> str:
    return _CHECK_LABELS.get(name) or label_for(name)


def field_label(site: SiteSchema, name: str) -> str:
    """Where types label a field of that name differently, the name in words."""
    labels = {each.by_name[name].label for each in site.types.values() if name in each.by_name}
    return labels.pop() if len(labels) == 1 else label_for(name)


def _path_in_words(path: str) -> str:
    steps = re.sub(r"^(operations|edits)\.\d+", "", path).split(".")
    words = [
        f"item {int(step) + 1}" if step.isdecimal() else step.replace("_", " ")
        for step in steps
        if step and step not in _UNSAID_STEPS
    ]
    return f"{label_for(', '.join(words))}: " if words else ""


def name_entries(response: HttpResponse, titles_of: Callable[[set[str]], dict[str, str]]) -> None:
    """Puts titles in place of the ids in a page's messages. An id that has none is cut to its end."""
    if b'<code class="id">' not in response.content:
        return
    titles = titles_of(set(_ID_SPAN.findall(response.text)))

    def name(found: re.Match[str]) -> str:
        if found[1] in titles:
            return format_html("“<bdi>{}</bdi>”", revealed(titles[found[1]]))
        return format_html('<code title="{}">…{}</code>', found[1], found[1][-4:])

    response.content = _ID_SPAN.sub(name, response.text)
