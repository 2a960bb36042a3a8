import secrets

from django.db import migrations

from cms.core.ids import new_id

FRACTION = {"kind": "decimal", "min": 0, "max": 1}
FIELDS = [
    {"name": "focal_x", "label": "Focal point across", "help": "From 0, the left edge, to 1."} | FRACTION,
    {"name": "focal_y", "label": "Focal point down", "help": "From 0, the top edge, to 1."} | FRACTION,
]


def add_focal_fields(apps, schema_editor):
    types = apps.get_model("schema", "ContentType").objects
    revisions = apps.get_model("schema", "Revision").objects
    for asset in list(types.filter(name="asset")):
        current = revisions.filter(content_type=asset, number=asset.revision)
        definition = current.get().definition
        if {"focal_x", "focal_y"} & {field["name"] for field in definition["fields"]}:
            continue
        added = [{"id": "_" + secrets.token_hex(7)} | field for field in FIELDS]
        definition["fields"] += added
        apps.get_model("core", "Site").objects.filter(id=asset.site_id).update(stamp=new_id())
        is_used = apps.get_model("entries", "Entry").objects.filter(site_id=asset.site_id).exists()
        if asset.revision == 1 and not is_used:
            # A site must stay at its first revision to count as empty, and so to take an export.
            current.update(definition=definition)
            continue
        author = {"author_kind": "system", "author_id": "system:upgrade", "author_name": "upgrade"}
        revisions.create(content_type=asset, number=asset.revision + 1, definition=definition, **author)
        types.filter(id=asset.id).update(revision=asset.revision + 1)
        for field in added:
            for view, condition in (("draft", "NOT deleted"), ("live", "live_id IS NOT NULL")):
                schema_editor.execute(
                    f"""INSERT INTO entries_value (entry_id, "view", field, locale, "position")
                        SELECT id, %s, %s, '', 0 FROM entries_entry WHERE content_type_id = %s AND {condition}""",
                    (view, field["id"], asset.id),
                )


class Migration(migrations.Migration):
    dependencies = [("entries", "0002_version_run"), ("schema", "0001_initial")]

    operations = [migrations.RunPython(add_focal_fields, migrations.RunPython.noop)]
