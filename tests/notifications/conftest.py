import pytest

from cms.notifications.actions import read_notifications
from cms.notifications.collecting import collect_notifications
from cms.people.held_roles import load_person


@pytest.fixture
def news():
    """The titles that are new for someone, as they would find them in the admin."""

    def titles(person):
        collect_notifications()
        return [each.title for each in read_notifications(load_person(person.actor.user_id)) if each.is_new]

    return titles
