"""Which types some calls read, as the bits of one number, so that logging them takes no further statement.

Types can share a bit. One that was not read may therefore count as read, but never the other way round.
"""

from collections.abc import Iterable

# For the days that were logged without their types.
EVERY_TYPE = -1
_BITS = 63


def type_bits(type_ids: Iterable[int]) -> int:
    return sum({1 << each % _BITS for each in type_ids})
