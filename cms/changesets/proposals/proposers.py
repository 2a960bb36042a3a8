"""The person behind a change set or a schedule, as they are today."""

from cms.core.actor import Author, Person
from cms.people.held_roles import load_person


def current_person(author: Author) -> Person | None:
    """None if they have been disabled or removed, or have no role any more."""
    return load_person(int(author.id.removeprefix("person:")))
