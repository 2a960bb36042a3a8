"""Field kinds. Importing a module registers its kinds."""

from cms.schema.kinds import choices, links, numbers, structures, texts, times  # noqa: F401
from cms.schema.kinds.base import FIELD_KINDS, Kind, installed_kind, register_field_kind

__all__ = ["FIELD_KINDS", "Kind", "installed_kind", "register_field_kind"]
