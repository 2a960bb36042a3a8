"""No page of the admin hides a character: whatever an agent or an import wrote, a person sees all of it."""

import re

from django.http import HttpResponse, HttpResponseBase

from cms.admin.word_differences import unseen_mark
from cms.core.unseen import HIDDEN, spelled_out

# What a form sends back must stay as it is, and so must tags. A title and an option take no markup.
_PIECE = re.compile(
    r"<(textarea|script)\b.*?</\1>"
    r'|(?P<plain_tag><(?:title|option)\b(?:[^>"]|"[^"]*")*+>)(?P<plain>[^<]*)'
    r'|<(?:[^>"]|"[^"]*")*+>'
    r"|(?P<text>[^<]+)",
    re.DOTALL,
)


def reveal_page(response: HttpResponseBase) -> None:
    is_page = (
        response.get("Content-Type", "").startswith("text/html") and "Content-Disposition" not in response
    )
    if is_page and isinstance(response, HttpResponse) and HIDDEN.search(html := response.text):
        response.content = _PIECE.sub(_reveal, html)


def _reveal(piece: re.Match[str]) -> str:
    if piece["text"]:
        return HIDDEN.sub(lambda found: unseen_mark(found[0]), piece["text"])
    if piece["plain"]:
        return piece["plain_tag"] + spelled_out(piece["plain"])
    return piece[0]
