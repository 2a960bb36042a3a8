"""The names of what can happen to an entry."""

from cms.core.events import register_event

CREATED = register_event("entry.created", "created")
UPDATED = register_event("entry.updated", "changed")
REVERTED = register_event("entry.reverted", "reverted")
DELETED = register_event("entry.deleted", "deleted")
RESTORED = register_event("entry.restored", "restored")
PUBLISHED = register_event("entry.published", "published")
UNPUBLISHED = register_event("entry.unpublished", "unpublished")
# Beside the event that created or changed the asset.
UPLOADED = register_event("asset.uploaded", "uploaded the file of")
