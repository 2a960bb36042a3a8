import django.db.models.deletion
from django.db import migrations, models

from cms.core.columns import ExactText
from cms.entries.long_values import WHOLE_UP_TO, VersionDataField, split_data, store_pieces


def large_versions(apps):
    """A few at a time, since each may be 2 MB."""
    versions, last = apps.get_model("entries", "Version")._base_manager, ""
    large = versions.filter(size__gt=WHOLE_UP_TO // 2).order_by("id").values_list("id", "entry_id", "data")
    while rows := list(large.filter(id__gt=last)[:16]):
        yield from ((versions.filter(id=key), entry_id, data) for key, entry_id, data in rows)
        last = rows[-1][0]


def split(apps, schema_editor):
    for version, entry_id, data in large_versions(apps):
        pieces = {}
        stored, _ = split_data(entry_id, data, pieces)
        if pieces:
            store_pieces(pieces)
            version.update(data=stored)


def join(apps, schema_editor):
    for version, _, data in large_versions(apps):
        version.update(data=data)


class Migration(migrations.Migration):
    dependencies = [("entries", "0004_shared_rows")]

    operations = [
        migrations.CreateModel(
            "LongValue",
            fields=[
                ("id", ExactText(max_length=32, primary_key=True, serialize=False)),
                (
                    "entry",
                    models.ForeignKey(
                        "entries.entry", django.db.models.deletion.PROTECT,
                        db_constraint=False, db_index=False, related_name="+",
                    ),
                ),
                ("text", models.TextField()),
            ],
            options={"indexes": [models.Index(fields=["entry"], name="long_value_by_entry")]},
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.AlterField("Version", "data", VersionDataField())]
        ),
        migrations.RunPython(split, join),
    ]
