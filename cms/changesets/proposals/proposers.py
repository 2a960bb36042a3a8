"""The person behind a change set or a schedule, as they are today."""

from cms.core.actor import Author, Person
from cms.people.queries import role_from_groups
from cms.people.users import User


def current_person(author: Author) -> Person | None:
    """None if they have been disabled or removed, or have no role any more."""
    user_id = int(author.id.removeprefix("person:"))
    rows = User.objects.filter(id=user_id, is_active=True).values_list(
        "username", "is_superuser", "groups__name"
    )
    if not rows:
        return None
    name, is_superuser, _ = rows[0]
    role = role_from_groups((group for *_, group in rows), is_superuser=is_superuser)
    return Person(user_id, name, role) if role else None
