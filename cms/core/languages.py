"""What is known of a language, by its tag."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale


@lru_cache(maxsize=200)
def find_locale(tag: str) -> "Locale | None":
    # Imported here, since few commands need it.
    from babel import Locale, UnknownLocaleError

    for name in (tag, tag.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-")
    return None


def decimal_mark(locale: "Locale | None") -> str:
    return locale.number_symbols["latn"]["decimal"] if locale else "."
