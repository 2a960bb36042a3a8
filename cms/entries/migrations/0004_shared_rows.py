"""Release 1 kept a row of the filter index and of the where-used index for each view. Those alike become one."""

import hashlib
from itertools import groupby
from operator import itemgetter

import django.db.models.deletion
from django.db import migrations, models

from cms.core.columns import ExactText
from cms.core.db.sql import insert_rows
from cms.entries.text_keys import text_key
from cms.entries.view_field import ViewField
from cms.schema.kinds import FIELD_KINDS

SHARED = "entry_id view field locale position number text long_text".split()
COLUMNS = [*SHARED, "caseless_hash", "draft_hash", "live_hash"]
ROWS_AT_A_TIME = 2000


def set_aside(apps, schema_editor):
    # Django cannot change a composite key in place.
    for table in ("entries_value", "entries_link"):
        schema_editor.execute(f"CREATE TABLE {table}_before AS SELECT * FROM {table}")


def fill_links(apps, schema_editor):
    same = "entry_id, content_type_id, field, target_id, target_field"
    schema_editor.execute(
        f"""INSERT INTO entries_link ({same}, "view")
            SELECT {same}, CASE count(*) WHEN 1 THEN min("view") ELSE 'both' END
            FROM entries_link_before GROUP BY {same}"""
    )
    schema_editor.execute("DROP TABLE entries_link_before")


def fill_values(apps, schema_editor):
    current = apps.get_model("schema", "Revision").objects.filter(number=models.F("content_type__revision"))
    kinds = {
        field["id"]: FIELD_KINDS.get(field["kind"])
        for definition in current.values_list("definition", flat=True)
        for field in definition["fields"]
    }
    model, batch = apps.get_model("entries", "Value"), []
    for _, old in groupby(old_rows(schema_editor.connection), itemgetter(0, 2, 3, 4)):
        # One item's draft row, its live row, or the two.
        rows = [new_row(row, kinds.get(row[2])) for row in old]
        if len(rows) == 2 and rows[0][2:-2] == rows[1][2:-2]:
            rows = [(rows[0][0], "both", *rows[0][2:-1], rows[1][-1])]
        batch += rows
        if len(batch) >= ROWS_AT_A_TIME:
            insert_rows(model, COLUMNS, batch)
            batch = []
    insert_rows(model, COLUMNS, batch)
    schema_editor.execute("DROP TABLE entries_value_before")


def old_rows(connection):
    columns = ", ".join(f'"{each}"' for each in SHARED)
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {columns}, unique_hash FROM entries_value_before ORDER BY 1, 3, 4, 5, 2")
        while rows := cursor.fetchmany(ROWS_AT_A_TIME):
            yield from rows


def new_row(row, kind):
    *start, text, long_text, claim = row
    _, view, field, locale, *_ = start
    whole, caseless = long_text or text, None
    key = whole and text_key(whole, by_letter=bool(kind and kind.sorts_by_letter))
    if claim and kind and kind.is_caseless and whole != whole.lower():
        lower = f"{field}/{view}/{locale}/{whole.lower()}"
        caseless = hashlib.blake2b(lower.encode(), digest_size=16).hexdigest()
    claims = (claim, None) if view == "draft" else (None, claim)
    return *start, key, None if key == whole else whole, caseless, *claims


def composite_key(*columns):
    return models.CompositePrimaryKey(*columns, blank=True, editable=False, primary_key=True, serialize=False)


def unchecked_key(to, related_name):
    return models.ForeignKey(
        to,
        django.db.models.deletion.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name=related_name,
    )


class Migration(migrations.Migration):
    dependencies = [("entries", "0003_focal_fields")]

    operations = [
        migrations.RunPython(set_aside),
        migrations.DeleteModel("Value"),
        migrations.CreateModel(
            "Value",
            fields=[
                ("pk", composite_key("entry", "field", "locale", "view", "position")),
                ("entry", unchecked_key("entries.entry", "values")),
                ("view", ViewField(max_length=5)),
                ("field", ExactText(max_length=16)),
                ("locale", ExactText(max_length=35)),
                ("position", models.IntegerField()),
                ("number", models.FloatField(null=True)),
                ("text", ExactText(max_length=212, null=True)),
                ("long_text", models.TextField(null=True)),
                ("draft_hash", ExactText(max_length=32, null=True)),
                ("live_hash", ExactText(max_length=32, null=True)),
                ("caseless_hash", ExactText(max_length=32, null=True)),
            ],
            # The database makes these after the rows are in.
            options={
                "indexes": [
                    models.Index(
                        fields=["field", "view", "locale", "number", "entry"],
                        name="value_by_number",
                        condition=models.Q(text__isnull=True),
                    ),
                    models.Index(
                        fields=["field", "view", "locale", "text", "entry"],
                        name="value_by_text",
                        condition=models.Q(text__isnull=False),
                    ),
                    models.Index(
                        fields=["caseless_hash"],
                        name="value_by_caseless_hash",
                        condition=models.Q(caseless_hash__isnull=False),
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=[f"{view}_hash"],
                        name=f"one_{view}_holds_a_value",
                        condition=models.Q((f"{view}_hash__isnull", False)),
                    )
                    for view in ("draft", "live")
                ],
            },
        ),
        migrations.DeleteModel("Link"),
        migrations.CreateModel(
            "Link",
            fields=[
                ("pk", composite_key("entry", "field", "view", "target", "target_field")),
                ("entry", unchecked_key("entries.entry", "links")),
                ("content_type", unchecked_key("schema.contenttype", "+")),
                ("view", ViewField(max_length=5)),
                ("field", ExactText(max_length=16)),
                ("target", unchecked_key("entries.entry", "uses")),
                ("target_field", ExactText(max_length=80, blank=True)),
            ],
            options={"indexes": [models.Index(fields=["target", "entry"], name="link_by_target")]},
        ),
        migrations.RunPython(fill_values),
        migrations.RunPython(fill_links),
    ]
