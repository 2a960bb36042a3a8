"""Marks invisible characters in every admin page, so that a person sees all that an agent or an import wrote."""

import re

from django.http import HttpResponse

from cms.admin.word_diff import hidden_character_html
from cms.core.invisible_characters import HIDDEN, show_hidden_characters

# What a form sends back must stay as it is, and so must tags. A title and an option take no markup.
_PIECE = re.compile(
    r"<(textarea|script)\b.*?</\1>"
    r'|(?P<plain_tag><(?:title|option)\b(?:[^>"]|"[^"]*")*+>)(?P<plain>[^<]*)'
    r'|<(?:[^>"]|"[^"]*")*+>'
    r"|(?P<text>[^<]+)",
    re.DOTALL,
)


def mark_hidden_characters(response: HttpResponse) -> None:
    if HIDDEN.search(html := response.text):
        response.content = _PIECE.sub(_reveal, html)


def _reveal(piece: re.Match[str]) -> str:
    if piece["text"]:
        return HIDDEN.sub(lambda found: hidden_character_html(found[0]), piece["text"])
    if piece["plain"]:
        return piece["plain_tag"] + show_hidden_characters(piece["plain"])
    return piece[0]
