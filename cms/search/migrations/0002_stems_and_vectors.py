from django.db import migrations, models

import cms.core.columns
import cms.search.models
from cms.core.db.new_database import ALSO_WHEN_NEW
from cms.entries.derived.base import EntryData
from cms.schema.site_schema import definitions_from
from cms.search.word_rows import new_rows

FULL_TEXT = {
    "postgresql": [
        "CREATE INDEX words_by_word ON search_fieldwords USING gin (array_to_tsvector(string_to_array(words, ' ')))",
    ],
    "sqlite": [
        "DROP TABLE IF EXISTS search_words",
        """CREATE VIRTUAL TABLE search_words USING fts5(
               words, content=search_fieldwords, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)""",
        "INSERT INTO search_words (search_words) VALUES ('rebuild')",
        """CREATE TRIGGER search_forget AFTER DELETE ON search_fieldwords BEGIN
               INSERT INTO search_words (search_words, rowid, words) VALUES ('delete', old.id, old.words);
           END""",
    ],
}
ENTRIES_AT_A_TIME = 50


def fill_words(apps, schema_editor):
    entries, versions = (apps.get_model("entries", name).objects for name in ("Entry", "Version"))
    words = apps.get_model("search", "FieldWords")
    for site in apps.get_model("core", "Site").objects.values("id", "slug", "locales"):
        revisions = apps.get_model("schema", "Revision").objects.filter(content_type__site=site["id"])
        for content_type in definitions_from(site["slug"], revisions).values():
            pointers = (
                entries.filter(content_type=content_type.id).order_by("id").values_list("id", "draft", "live")
            )
            last = ""
            while chunk := list(pointers.filter(id__gt=last)[:ENTRIES_AT_A_TIME]):
                held = versions.filter(id__in={each for row in chunk for each in row[1:]}, deleted=False)
                data = {
                    pointer: content_type.upgrade(stored, revision)
                    for pointer, stored, revision in held.values_list("id", "data", "revision")
                }
                found = [
                    EntryData(own, content_type, data.get(draft), data.get(live))
                    for own, draft, live in chunk
                ]
                words.objects.bulk_create(
                    words(entry_id=entry_id, view=view, field=field, locale=locale, words=text)
                    for entry_id, view, field, locale, text in new_rows(found, site["locales"][0])
                )
                last = chunk[-1][0]
    for statement in FULL_TEXT[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def own_id():
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def place():
    lengths = {"entry_id": 36, "view": 5, "field": 16, "locale": 35}
    return [(name, cms.core.columns.ExactText(max_length=length)) for name, length in lengths.items()]


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("entries", "0003_focal_fields"),
        ("schema", "0001_initial"),
        ("search", "0001_initial"),
    ]

    operations = [
        migrations.DeleteModel("Passage"),
        migrations.CreateModel(
            "FieldWords",
            [
                own_id(),
                *place(),
                ("words", models.TextField()),
                ("embedded", models.BooleanField(db_default=False)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["entry_id"], name="words_by_entry"),
                    models.Index(
                        condition=models.Q(("embedded", False)), fields=["embedded"], name="words_to_embed"
                    ),
                ]
            },
        ),
        migrations.CreateModel(
            "PassageVector",
            [
                own_id(),
                *place(),
                ("model_hash", cms.core.columns.ExactText(max_length=8)),
                ("text_hash", cms.core.columns.ExactText(max_length=24)),
                ("vector", cms.search.models.VectorColumn()),
            ],
            options={"indexes": [models.Index(fields=["entry_id"], name="vector_by_entry")]},
        ),
        migrations.CreateModel(
            "EmbeddingState",
            [
                ("site_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("settings_hash", cms.core.columns.ExactText(max_length=24)),
                ("day", models.DateField(null=True)),
                ("questions", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.RunPython(fill_words, hints=ALSO_WHEN_NEW),
    ]
