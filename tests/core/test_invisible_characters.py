import sys
import unicodedata

from cms.core.invisible_characters import INVISIBLE, SHOWN_IN_REVIEW


def test_every_control_and_format_character_is_invisible_but_tabs_and_line_ends():
    every = map(chr, range(sys.maxunicode + 1))
    hidden = "".join(each for each in every if unicodedata.category(each) in ("Cc", "Cf"))
    assert INVISIBLE.sub("", hidden) == SHOWN_IN_REVIEW.sub("", hidden) == "\t\n\r"


def test_an_odd_space_is_spelled_out_in_a_review_but_is_not_invisible():
    text = "«\u202f20\u00a0€\u00a0», M.\u00a0Roy\u202f! é \u00a0字"
    assert (SHOWN_IN_REVIEW.findall(text), INVISIBLE.findall(text)) == (["\u00a0"], [])
