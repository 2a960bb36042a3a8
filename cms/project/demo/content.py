"""What the shop sells, and what its agents propose."""

from typing import NamedTuple


def both(english: object, german: object) -> dict[str, object]:
    return {"en": english, "de": german}


class Pot(NamedTuple):
    name: dict[str, object]
    category: str
    price: float
    cost: float
    # Most have no German yet, which leaves work for the translating agent.
    description: dict[str, object]


CATEGORIES = {
    "drinking": both("Drinking", "Trinken"),
    "serving": both("Serving", "Servieren"),
    "living": both("Living", "Wohnen"),
}
POTS = {
    "mug": Pot(
        both("Harbour mug", "Hafenbecher"),
        "drinking",
        18,
        7.2,
        both(
            "Holds **350 ml**, with a handle that takes three fingers. The blue is one of "
            "[our six glazes](entry:$glazes), and it is safe in the [dishwasher](entry:$washing).",
            "Fasst **350 ml**, und in den Henkel passen drei Finger. Das Blau ist eine "
            "[unserer sechs Glasuren](entry:$glazes) und verträgt die [Spülmaschine](entry:$washing).",
        ),
    ),
    "cup": Pot(
        both("Espresso cup", "Espressotasse"),
        "drinking",
        12,
        4.5,
        {"en": "Thick walls keep a short coffee hot. Holds 90 ml."},
    ),
    "jug": Pot(
        both("Table jug", "Tischkrug"),
        "serving",
        42,
        16,
        both(
            "A litre of water, or a bunch of tulips. It does not drip.",
            "Für einen Liter Wasser oder einen Strauß Tulpen. Er tropft nicht.",
        ),
    ),
    "bowl": Pot(
        both("Noodle bowl", "Nudelschale"),
        "serving",
        24,
        9.8,
        {"en": "Deep enough for broth, and light enough to lift."},
    ),
    "plate": Pot(
        both("Dinner plate", "Speiseteller"),
        "serving",
        22,
        8.4,
        {"en": "26 cm across, with a low rim. They stack well."},
    ),
    "vase": Pot(
        both("Stem vase", "Zweigvase"),
        "living",
        35,
        12,
        {"en": "Tall and narrow, with a heavy foot for one long branch."},
    ),
}
# The plate's is the mistake that the tour asks a reviewer to catch.
NEW_PRICES = {"mug": 19.5, "cup": 13, "bowl": 26, "plate": 2.4}
GERMAN = {
    "vase": "Hoch und schmal, mit schwerem Fuß für einen langen Zweig.",
    "plate": "26 cm Durchmesser, mit flachem Rand. Gut stapelbar.",
}
SAMPLE_GERMAN = {
    "cup": "Dicke Wände halten einen kleinen Kaffee heiß. Fasst 90 ml.",
    "bowl": "Tief genug für Brühe und leicht genug zum Anheben.",
}
