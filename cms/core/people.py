from cms.people.actions import add_person, set_active, set_password  # noqa: F401
from cms.people.queries import find_person, list_people, person_for  # noqa: F401
