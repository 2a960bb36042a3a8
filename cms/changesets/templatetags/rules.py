"""A rule's sentence is stored once, and each person reads its numbers as they write them."""

import re

from django import template

from cms.admin.conventions import get_convention

register = template.Library()
# A quotation is somebody's text, and stays as it is.
_NUMBER = re.compile(r"“[^”]*”|(?<![\w.])(?:(?P<decimal>\d*\.\d+)|(?P<count>\d+(?:,\d{3})+))(?!\w|\.\d)")


@register.filter
def with_own_numbers(sentence: str) -> str:
    convention = get_convention()

    def written(found: re.Match[str]) -> str:
        if found["count"]:
            return convention.grouped(found["count"].replace(",", ""))
        return convention.write_number(found[0]) if found["decimal"] else found[0]

    return _NUMBER.sub(written, sentence)
