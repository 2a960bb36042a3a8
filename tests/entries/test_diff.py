from types import SimpleNamespace

import pytest

from cms.entries.diff import FieldPath, changed_paths, conflicting_paths, field_names, value_at, with_values

TYPE = SimpleNamespace(
    fields=[
        SimpleNamespace(id="a", name="plain", localized=False),
        SimpleNamespace(id="b", name="local", localized=True),
    ]
)
PLAIN, EN, DE = FieldPath("a"), FieldPath("b", "en"), FieldPath("b", "de")


@pytest.mark.parametrize(
    ("before", "after", "paths"),
    [
        ({"a": {"x": 1, "y": [2]}}, {"a": {"y": [2.0], "x": 1}}, ()),
        ({"a": {"x": [1]}}, {"a": {"x": [True]}}, (PLAIN,)),
        ({"a": [1, 1]}, {"a": [1, True]}, (PLAIN,)),
        ({"a": {"x": 1, "y": 1}}, {"a": {"x": 1, "y": True}}, (PLAIN,)),
        ({}, {"a": 0, "b": {"de": "Tasse"}}, (PLAIN, DE)),
        ({"b": {"en": "Mug"}}, {"b": {"en": "Mug", "de": "Tasse"}}, (DE,)),
    ],
)
def test_a_difference_names_its_paths_and_applying_it_gives_the_other_side(before, after, paths):
    for one, other in ((before, after), (after, before)):
        assert changed_paths(TYPE, one, other) == paths
        assert with_values(one, {path: value_at(other, path) for path in paths}) == other


def test_only_another_value_written_since_is_a_conflict():
    base, current = {"a": 1, "b": {"en": "Mug", "de": "Tasse"}}, {"a": 2, "b": {"en": "Cup", "de": "Tasse"}}
    assert conflicting_paths(base, current, {PLAIN: 2, EN: "Jug", DE: "Krug"}) == [EN]


def test_fields_are_named_once_in_the_definitions_order():
    assert field_names(TYPE, [EN, DE, FieldPath("dropped"), PLAIN]) == ["plain", "local"]
    assert field_names(TYPE, [EN]) == ["local"]
