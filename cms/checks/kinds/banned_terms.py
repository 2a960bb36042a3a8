import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, Field

from cms.checks.kinds.base import FieldsSettings, register_check
from cms.checks.kinds.text_check import TextCheck
from cms.checks.subjects import FieldChange
from cms.core.invisible_characters import INVISIBLE
from cms.core.mixed_scripts import unmasked_readings
from cms.core.shapes import Label
from cms.wording import listed

# Scripts written without spaces, in which a term can start anywhere.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", INVISIBLE.sub("", text))


def _folded(text: str) -> str:
    return " ".join(_plain(text).casefold().split())


def _validate_term(term: str) -> str:
    if not _folded(term):
        raise ValueError("A term cannot be blank")
    return term


@register_check
class BannedTermsCheck(TextCheck):
    name = "banned_terms"
    about = "Text may not hold these words or phrases."

    class Settings(FieldsSettings):
        terms: list[Annotated[Label, AfterValidator(_validate_term)]] = Field(
            min_length=1, max_length=2000, description="Whole words, in any case."
        )

    def inspect(self, change: FieldChange) -> Iterable[str]:
        found: dict[str, None] = {}
        for kind, text in change.texts_with_kinds():
            readings = (each for one in kind.readings(text) for each in unmasked_readings(_plain(one)))
            for reading in map(_folded, readings):
                found |= {
                    term: None
                    for term, part, whole in self._terms
                    if part in reading and whole.search(reading)
                }
        if found:
            yield f"{change.place} holds what is banned: {listed(found)}. Say it another way."

    @cached_property
    def _terms(self) -> list[tuple[str, str, re.Pattern[str]]]:
        return [(term, _folded(term), _as_a_word(_folded(term))) for term in self.settings.terms]


def _as_a_word(term: str) -> re.Pattern[str]:
    start = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return re.compile(start + re.escape(term) + end)
