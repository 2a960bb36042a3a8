import pytest

from cms.admin.conventions import Convention, using_convention
from cms.admin.number_field import NumberField
from cms.core.errors import Invalid
from cms.core.languages import find_locale
from cms.schema.field import Field


def field(kind, **options):
    return Field.load({"id": "_1", "name": "x", "kind": kind, **options})


PRICE, WEIGHT, COUNT = field("decimal", places=2), field("decimal"), field("integer")


@pytest.mark.parametrize(
    ("language", "of", "typed", "value"),
    [
        ("fr", PRICE, "21,50", 21.5),
        ("fr", PRICE, "21.50", 21.5),
        ("en", PRICE, "21,50", 21.5),
        ("fr", PRICE, "1\u202f234,5", 1234.5),
        ("de", PRICE, "1.234,50", 1234.5),
        ("de", PRICE, "1.234", 1234),
        ("de", WEIGHT, "1,234", 1.234),
        ("de", WEIGHT, "0.125", 0.125),
        ("en", WEIGHT, "1.234", 1.234),
        ("en", COUNT, "−1,234,567", -1234567),
        ("en-IN", COUNT, "12,34,567", 1234567),
        ("de-CH", PRICE, "1’234.50", 1234.5),
        ("ar-EG", PRICE, "٢١٫٥", 21.5),
    ],
)
def test_a_number_is_read_as_the_person_writes_it(language, of, typed, value):
    convention = Convention(find_locale(language))
    assert convention.from_input(of, typed) == value
    assert convention.from_input(of, convention.to_input(of, value)) == value


@pytest.mark.parametrize(
    ("language", "typed", "message"),
    [
        ("de", "1.250", "Write `1250` or `1,250`"),
        ("en", "1,250", "Write `1250` or `1.250`"),
        ("fr", "1,2,3", "`1,2,3` is not a number"),
        ("fr", "2 1", "`2 1` is not a number"),
        ("en", "10²", "`10²` is not a number"),
    ],
)
def test_a_number_that_is_unclear_is_refused(language, typed, message):
    with pytest.raises(Invalid, match=message):
        Convention(find_locale(language)).from_input(WEIGHT, typed)


@pytest.mark.parametrize(
    ("language", "of", "value", "shown"),
    [
        ("fr-FR", PRICE, 1234.5, "1 234,50"),
        ("de-XX", WEIGHT, -0.00001, "-0,00001"),
        ("en-US", COUNT, 2026, "2026"),
        ("de", field("date"), "2026-07-14", "14.07.2026"),
        ("fr", field("datetime"), "2026-07-14T20:00:00+02:00", "14 juil. 2026, 20:00 UTC+02:00"),
        ("zz", field("datetime"), "2026-07-14T20:00:05Z", "14 Jul 2026, 20:00:05 UTC"),
    ],
)
def test_a_value_is_shown_as_the_person_writes_it(language, of, value, shown):
    assert Convention(find_locale(language)).show(of, value) == shown


def test_a_forms_number_box_takes_a_comma_and_knows_when_it_is_untouched():
    box = NumberField(required=False)
    with using_convention(Convention(find_locale("de"))):
        assert (box.prepare_value(2.125), box.clean("2,125"), box.clean(" ")) == ("2,125", 2.125, None)
        assert [box.has_changed("2,5", typed) for typed in ("2,50", "25", "x", "")] == [
            False,
            True,
            True,
            True,
        ]
    assert 'type="text"' in box.widget.render("cap", "")
