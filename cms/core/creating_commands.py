"""The commands that may create an installation. Any other would work on a new, empty one, and report success."""

from collections.abc import Sequence

_CREATING = (["serve"], ["demo"], ["import"], ["user", "add"], ["migrate"], ["restore"])


def may_create_installation(arguments: Sequence[str]) -> bool:
    """`arguments` are those after `remit`."""
    is_creating = any(list(arguments[: len(each)]) == each for each in _CREATING)
    return is_creating and not {"-h", "--help"} & set(arguments)
