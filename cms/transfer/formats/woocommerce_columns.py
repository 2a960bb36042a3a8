"""Which column of a WooCommerce export is which.

WooCommerce translates the headers, and each release of a translation may word them anew. It translates no cell,
and it keeps the columns in one order. So a column is known by its header, or else by its cells and its place.
"""

import re
from collections.abc import Sequence

from cms.transfer.reading.field_names import comparable_name

_HEADERS = {
    "type": "Type|Typ|Tipo|Тип",
    "sku": "SKU|Artikelnummer|UGS|Артикул",
    "name": "Name|Nom|Nombre|Nome|Naam|Nazwa|Имя",
    "published": "Published|Veröffentlicht|Publié|Publicado|Pubblicato|Gepubliceerd|Opublikowano|Опубликован",
    "visibility": "Visibility in catalog|Visibility in catalogue",
    "short_description": "Short description|Kurzbeschreibung|Description courte|Descripción corta|Descrição curta",
    "description": "Description|Beschreibung|Descripción|Descrição|Descrizione|Beschrijving|Opis|Описание",
    "stock": "Stock|Lager|Bestand|Inventario|Estoque|Voorraad|Запасы",
    "sale_price": "Sale price|Angebotspreis|Tarif promo|Precio rebajado|Preço promocional",
    "regular_price": "Regular price|Regulärer Preis|Tarif régulier|Precio normal|Preço|Базовая цена",
    "categories": "Categories|Kategorien|Categorías|Категории",
    "tags": "Tags|Schlagwörter|Étiquettes|Etiquetas|Метки",
    "images": "Images|Bilder|Imágenes|Imagens|Изображения",
    "parent": "Parent|Übergeordnetes Produkt|Superior",
}
_ROLES = {
    comparable_name(header): role for role, headers in _HEADERS.items() for header in headers.split("|")
}
_PRODUCT_TYPE = re.compile(
    r"(?:simple|variable|variation|grouped|external)(?:, ?(?:downloadable|virtual))*", re.IGNORECASE
)
_VISIBILITIES = {"visible", "catalog", "search", "hidden"}
_TAX_STATUSES = {"taxable", "shipping", "none"}
_FLAGS = {"1", "0", "-1", "2"}
_WITH_UNIT = re.compile(r".+[(（].{1,12}[)）]")
# How far each column is from the catalog visibility, from the tax status and from the height.
_FROM_VISIBILITY = {"name": -3, "published": -2, "short_description": 1, "description": 2}
_FROM_TAX_STATUS = {"stock": 3}
_FROM_HEIGHT = {"sale_price": 3, "regular_price": 4, "categories": 5, "tags": 6, "images": 8, "parent": 11}


def find_roles(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """Each known column's index, judged on the first `rows`. Empty if this is no export of WooCommerce's."""
    roles: dict[str, int] = {}
    for index, header in enumerate(headers):
        if role := _ROLES.get(comparable_name(header)):
            roles.setdefault(role, index)

    def cells(index: int) -> list[str]:
        return [cell for row in rows if (cell := row[index].strip())]

    def first_of(values: set[str]) -> int | None:
        return next((at for at in range(len(headers)) if cells(at) and set(cells(at)) <= values), None)

    def is_type(index: int) -> bool:
        # Plugins add types of their own.
        return 2 * sum(bool(_PRODUCT_TYPE.fullmatch(cell)) for cell in cells(index)) > len(cells(index))

    places = [roles["type"]] if "type" in roles else range(min(2, len(headers)))
    type_at = next(filter(is_type, places), None)
    if type_at is None and "visibility" not in roles:
        return {}
    if type_at == 1 and all(cell.removesuffix(".0").isdigit() for cell in cells(0)):
        roles["id"] = 0
    visibility, tax = first_of(_VISIBILITIES), first_of(_TAX_STATUSES)
    if "id" not in roles and visibility is None and not roles.keys() & {"published", "regular_price", "sku"}:
        return {}

    def place(offsets: dict[str, int], anchor: int) -> None:
        for role, offset in offsets.items():
            if anchor + offset < len(headers) and anchor + offset not in roles.values():
                roles.setdefault(role, anchor + offset)

    if type_at is None:
        return roles
    roles["type"] = type_at
    # Where the gaps are as in a whole export, no column between was left out.
    if visibility is not None and visibility - type_at in (5, 6) and tax == visibility + 5:
        place({"sku": 1}, type_at)
        place(_FROM_VISIBILITY, visibility)
        weights = [at for at in (tax + 6, tax + 7) if sum(map(_has_unit, headers[at : at + 4])) == 4]
        if weights and len(headers) > weights[0] + 19:
            place(_FROM_TAX_STATUS, tax)
            place(_FROM_HEIGHT, weights[0] + 3)
    near = range(type_at + 1, min(type_at + 5, len(headers)))
    flags = [at for at in near if at not in roles.values() and cells(at) and set(cells(at)) <= _FLAGS]
    if "published" not in roles and (flags := [at for at in flags if not re.search("[?？؟]", headers[at])]):
        roles["maybe_published"] = flags[0]
    if "parent" not in roles:
        roles |= _parent_and_sku(rows, type_at)
    return roles


def _has_unit(header: str) -> bool:
    return bool(_WITH_UNIT.fullmatch(header))


def _parent_and_sku(rows: Sequence[Sequence[str]], type_at: int) -> dict[str, int]:
    """A variation names its product by the SKU, which follows the type, or else as `id:7`."""
    variations = [row for row in rows if row[type_at].startswith("variation")]
    for at in range(type_at + 2, len(rows[0]) if variations else 0):
        skus = {row[type_at + 1] for row in rows if row[type_at].startswith("variable")} - {""}
        if all(row[at].startswith("id:") for row in variations):
            return {"parent": at}
        if all(row[at] in skus or row[at].startswith("id:") for row in variations):
            return {"parent": at, "sku": type_at + 1}
    return {}
