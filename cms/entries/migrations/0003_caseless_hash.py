import hashlib

from django.db import migrations, models

import cms.core.columns


def fill_caseless_hashes(apps, schema_editor):
    current = apps.get_model("schema", "Revision").objects.filter(number=models.F("content_type__revision"))
    values = apps.get_model("entries", "Value").objects
    for definition in list(current.values_list("definition", flat=True)):
        for field in definition["fields"]:
            if not (field.get("unique") and field["kind"] in ("slug", "email")):
                continue
            held = values.filter(field=field["id"], unique_hash__isnull=False)
            rows = held.values_list("unique_hash", "view", "locale", "text", "long_text")
            claims = {
                own: f"{field['id']}/{view}/{locale}/{whole.lower()}"
                for own, view, locale, text, long_text in rows.iterator()
                if (whole := long_text or text) != whole.lower()
            }
            for own, claim in claims.items():
                digest = hashlib.blake2b(claim.encode(), digest_size=16).hexdigest()
                held.filter(unique_hash=own).update(caseless_hash=digest)


class Migration(migrations.Migration):
    dependencies = [("entries", "0002_version_run"), ("schema", "0001_initial")]

    operations = [
        migrations.AddField("value", "caseless_hash", cms.core.columns.ExactText(max_length=32, null=True)),
        migrations.AddIndex(
            "value",
            models.Index(
                condition=models.Q(("caseless_hash__isnull", False)),
                fields=["caseless_hash"],
                name="value_by_caseless_hash",
            ),
        ),
        migrations.RunPython(fill_caseless_hashes, migrations.RunPython.noop),
    ]
