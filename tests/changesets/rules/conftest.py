import pytest

from tests.changesets.rules.rule_shortcuts import stock


@pytest.fixture
def range_of_mugs(editor):
    """Live. The jug has no price."""
    return stock(
        {
            "name": "Mug",
            "price": 12.5,
            "cost": 4,
            "tags": ["new"],
            "description": {"en": "Fenwik, by Fenwik."},
        },
        {"name": "Cup", "price": 8, "cost": 3, "description": {"en": "A Fenwik cup.", "de": "Fenwik-Tasse"}},
        {"name": "Jug"},
    )
