"""The definitions that a WordPress export needs, grown as its items are read."""

from cms.schema.field import label_for
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading.field_names import snake_case
from cms.transfer.reading.source import Document

AUTHOR, COMMENT = "author", "comment"
_TAXONOMIES = {"post_tag": "tag"}
_TERM_FIELDS = {"category": "categories", "tag": "tags"}
_KINDS = {
    "body": "html",
    "excerpt": "html",
    "date": "datetime",
    "modified": "datetime",
    "menu_order": "integer",
    "wordpress_id": "integer",
    "stock": "integer",
    "sticky": "boolean",
    "password_protected": "boolean",
    "meta": "json",
    "price": "decimal",
    "regular_price": "decimal",
    "sale_price": "decimal",
}
# What these types have even when no item fills it in.
_USUAL = {
    "post": ("title", "slug", "body", "excerpt", "date", "status"),
    "term": ("name", "slug", "description"),
    AUTHOR: ("name", "login"),
    COMMENT: ("author_name", "body"),
}
_KEYS = {"term": "slug", AUTHOR: "login"}
POST_FIELDS = {*_KINDS, *_USUAL["post"], AUTHOR, "parent", "link", "sku", "gallery", "featured_image"}


class WordPressTypes:
    def __init__(self) -> None:
        self.definitions: list[Document] = []
        self._names: dict[tuple[str, str], str] = {}
        self._fields: dict[str, dict[str, Document]] = {}

    def named(self, role: str, wordpress_name: str = "") -> str:
        """The type for a post type, for a taxonomy (a `term`), for authors or for comments."""
        if (role, wordpress_name) not in self._names:
            name = snake_case(_TAXONOMIES.get(wordpress_name, wordpress_name or role), role)
            while name in self._fields or (wordpress_name and name in (ASSET_TYPE, AUTHOR, COMMENT)):
                name = f"{name}_{role}"
            self._names[role, wordpress_name], self._fields[name] = name, {}
            definition: Document = {"name": name, "title_field": _USUAL[role][0], "fields": []}
            self.definitions.append(definition | ({"key_field": _KEYS[role]} if role in _KEYS else {}))
            for field in _USUAL[role]:
                self.use(name, field, **({"unique": True} if field == _KEYS.get(role) else {}))
        return self._names[role, wordpress_name]

    def use(self, type_name: str, name: str, **settings: object) -> Document:
        if name not in self._fields[type_name]:
            field = {"name": name, "label": label_for(name), "kind": _KINDS.get(name, "text")} | settings
            self._fields[type_name][name] = field
            definition = next(each for each in self.definitions if each["name"] == type_name)
            definition["fields"].append(field)
            if name == "price":
                definition["entity"] = True
        return self._fields[type_name][name]

    def give_path(self, type_name: str, pattern: str, *, in_tree: bool) -> None:
        definition = next(each for each in self.definitions if each["name"] == type_name)
        definition["path"] = pattern
        self.use(type_name, "slug")["kind"] = "slug"
        if in_tree:
            self.refer(type_name, "parent", type_name)
            self.use(type_name, "menu_order")
            definition["tree"] = {"parent": "parent", "order": "menu_order"}

    def describe_assets(self) -> None:
        """An attachment can have a page of text, for which the built-in type has no field."""
        described = {
            "name": ASSET_TYPE,
            "fields": [{"name": "description", "label": "Description", "kind": "html"}],
        }
        if described not in self.definitions:
            self.definitions.append(described)

    def refer(self, type_name: str, name: str, target: str, *, many: bool = False) -> None:
        field = self.use(type_name, name, kind="reference", to=[], **({"many": True} if many else {}))
        if target not in field["to"]:
            field["to"].append(target)


def term_field(taxonomy_type: str) -> str:
    name = _TERM_FIELDS.get(taxonomy_type, taxonomy_type)
    return f"{name}_terms" if name in POST_FIELDS else name
