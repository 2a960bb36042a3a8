from cms.core.events import register_event

SITE_IMPORTED = register_event("site.imported", "imported an export into the site")
