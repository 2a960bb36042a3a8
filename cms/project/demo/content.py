"""What the shop sells and writes."""

from typing import Any, NamedTuple

SITE = {"slug": "demo", "name": "Slow Kiln", "locales": ["en", "de"]}
_SLUG = {"name": "slug", "kind": "slug", "required": True}
TYPES: list[dict[str, Any]] = [
    {"name": "category", "fields": [{"name": "name", "kind": "text", "required": True}]},
    {
        "name": "product",
        "entity": True,
        "key_field": "slug",
        "fields": [
            {"name": "name", "kind": "text", "required": True, "max_length": 200},
            _SLUG,
            {"name": "price", "kind": "decimal", "min": 0, "places": 2, "required": True},
            {
                "name": "cost",
                "kind": "decimal",
                "places": 2,
                "help": "Delivery does not list it, so it stays inside.",
            },
            {"name": "category", "kind": "reference", "to": ["category"]},
            {"name": "picture", "kind": "file"},
            {"name": "description", "kind": "markdown", "localized": True},
        ],
    },
    {
        "name": "post",
        "key_field": "slug",
        "fields": [
            {"name": "title", "kind": "text", "required": True},
            _SLUG,
            {"name": "date", "kind": "date"},
            {"name": "body", "kind": "markdown"},
        ],
    },
]
DELIVERY = {
    "category": {"public": True},
    "product": {"public": True, "fields": ["name", "slug", "price", "category", "picture", "description"]},
    "post": {"public": True},
}


class Pot(NamedTuple):
    name: str
    category: str
    glaze: str
    price: float
    cost: float
    description: str


POTS = {
    "mug": Pot(
        "Harbour mug",
        "Drinking",
        "#3d6b8c",
        18,
        7.2,
        "Holds **350 ml**, with a handle that takes three fingers.",
    ),
    "cup": Pot(
        "Espresso cup", "Drinking", "#2f3437", 12, 4.5, "Thick walls keep a short coffee hot. Holds 90 ml."
    ),
    "jug": Pot(
        "Table jug", "Serving", "#6f8f6a", 42, 16, "A litre of water, or a bunch of tulips. It does not drip."
    ),
    "bowl": Pot(
        "Noodle bowl", "Serving", "#b5543c", 24, 9.8, "Deep enough for broth, and light enough to lift."
    ),
    "plate": Pot(
        "Dinner plate", "Serving", "#c99a3b", 22, 8.4, "26 cm across, with a low rim. They stack well."
    ),
    "vase": Pot(
        "Stem vase", "Home", "#7b6394", 35, 12, "Tall and narrow, with a heavy foot for one long branch."
    ),
}
# `[mug.price]` stands for a fact, and `[mug.picture]` for an embedded asset.
POSTS = [
    {
        "title": "A breakfast table in three pots",
        "slug": "breakfast-table",
        "date": "2026-03-14",
        "body": "Start with the [mug.name], at **€[mug.price]**. It is the one we reach for ourselves.\n\n"
        "![A blue mug]([mug.picture])\n\nPorridge goes in the [bowl.name] (€[bowl.price]), and milk in the "
        "[jug.name] (€[jug.price]). All three survive the dishwasher.",
    },
    {
        "title": "Why we fire twice",
        "slug": "firing-twice",
        "date": "2026-02-02",
        "body": "The first firing makes clay hard enough to handle, and leaves it thirsty enough to take a glaze. "
        "The second melts that glaze into glass.\n\nThen the kiln cools for two days. Open it sooner and a "
        "[plate.name] will crack from rim to rim, which is how the shop got its name.",
    },
]
NEW_PRICES = {"mug": 19.5, "cup": 13, "bowl": 26, "plate": 21}
GERMAN = {
    "vase": "Hoch und schmal, mit schwerem Fuß für einen langen Zweig.",
    "plate": "26 cm Durchmesser, mit flachem Rand. Gut stapelbar.",
}
SAMPLE_GERMAN = {
    "cup": "Dicke Wände halten einen kleinen Kaffee heiß. Fasst 90 ml.",
    "bowl": "Tief genug für Brühe und leicht genug zum Anheben.",
}
