"""Filling PostgreSQL with copies of one product, many times faster than writing each."""

import secrets
from datetime import timedelta

from django.db import connection, transaction

from cms.core.db.sql import dump_json
from cms.core.ids import first_id_at
from cms.core.models import Event
from cms.entries.derived.registry import verify_derived_data
from cms.entries.models import Entry, Publication, Value, Version
from cms.entries.text_keys import text_key
from cms.search.models import FieldWords

TEXTS = ("name", "sku", "shelf", "added")
NUMBERS = ("price", "serial")
_VERSION = "c.id || '/1'"
_AT = {"entry_id": "c.id", "at": "c.at"}
_TIMES = dict.fromkeys(("created_at", "updated_at", "published_at", "first_published_at"), "c.at")


def copy_entry(site, original, rows, count):
    """Each row is a copy's data. The copies are older than the original, and go into `plain` too."""
    fields = site.types["product"].by_name

    def by_field(names, value):
        cases = (f"WHEN '{fields[name].id}' THEN {value.format(name)}" for name in names)
        return f"CASE t.field {' '.join(cases)} END"

    as_written = f"nullif({by_field(TEXTS, 'c.{}')}, {by_field(TEXTS, 'c.{}_key')})"
    tables = {
        Entry: {"id": "c.id", "draft_id": _VERSION, "live_id": _VERSION, **_TIMES},
        Version: {"id": _VERSION, "data": "c.data", "size": "length(c.data)", **_AT},
        Publication: {"id": "c.id", **_AT},
        Event: {"id": "left(c.id, 28) || right(t.id, 8)", **_AT},
        Value: {
            "entry_id": "c.id",
            "number": by_field(NUMBERS, "c.{}"),
            "text": by_field(TEXTS, "c.{}_key"),
            "long_text": as_written,
        },
        FieldWords: {"id": None, "entry_id": "c.id", "words": f"lower({by_field(TEXTS, 'c.{}')})"},
    }
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL maintenance_work_mem = '1GB'")
        _stage(cursor, fields, Entry.objects.get(id=original).created_at, rows, count)
        remakes = _drop_indexes(cursor, ["plain", *(model._meta.db_table for model in tables)])
        cursor.execute("INSERT INTO plain SELECT id, name, sku, shelf, price, added, serial FROM copies")
        for model, changed in tables.items():
            _insert(cursor, model, changed, original)
        for statement in remakes:
            cursor.execute(statement)
        cursor.execute("SELECT id FROM copies WHERE mod(serial, %s) = 0", [count // 200 + 1])
        faults = list(verify_derived_data(site, [key for (key,) in cursor.fetchall()]))
        assert not faults, f"The copies are not as a write would store them: {faults[:3]}"


def _stage(cursor, fields, until, rows, count):
    texts = "".join(f"{name} text, {name}_key text, " for name in TEXTS)
    cursor.execute(
        f"""CREATE TEMPORARY TABLE copies (id text, at timestamptz, data text, {texts} price float, serial integer)
            ON COMMIT DROP"""
    )
    noise = secrets.token_hex(6)
    with cursor.copy("COPY copies FROM STDIN") as copy:
        for number, row in enumerate(rows):
            at = until - timedelta(seconds=count - number)
            keyed = (
                each
                for name in TEXTS
                for each in (row[name], text_key(row[name], by_letter=fields[name].kind.sorts_by_letter))
            )
            data = dump_json({fields[name].id: value for name, value in row.items()})
            copy.write_row((f"{first_id_at(at)}-7000-8000-{noise}", at, data, *keyed, *map(row.get, NUMBERS)))
    cursor.execute("ANALYZE copies")


def _drop_indexes(cursor, tables):
    """With their keys and the foreign keys to them. Returns the statements that make them again."""
    cursor.execute(
        """SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
           WHERE contype IN ('f', 'p', 'u') AND (conrelid = ANY(%s::regclass[]) OR confrelid = ANY(%s::regclass[]))
           ORDER BY contype""",
        [tables, tables],
    )
    constraints = cursor.fetchall()
    for table, name, _ in constraints:
        cursor.execute(f'ALTER TABLE {table} DROP CONSTRAINT "{name}"')
    cursor.execute("SELECT indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%s)", [tables])
    indexes = dict(cursor.fetchall())
    cursor.execute(f"DROP INDEX {', '.join(indexes)}")
    return [
        *indexes.values(),
        *(f'ALTER TABLE {a} ADD CONSTRAINT "{b}" {c}' for a, b, c in constraints[::-1]),
    ]


def _insert(cursor, model, changed, original):
    """The original's rows for each copy, in the order in which writes would have stored them."""
    columns = {each.column: f't."{each.column}"' for each in model._meta.concrete_fields} | changed
    columns = {f'"{name}"': value for name, value in columns.items() if value}
    table, key = model._meta.db_table, "id" if model is Entry else "entry_id"
    cursor.execute(
        f"""WITH originals AS MATERIALIZED (SELECT * FROM {table} WHERE {key} = %s)
            INSERT INTO {table} ({", ".join(columns)}) SELECT copy.* FROM copies c,
            LATERAL (SELECT {", ".join(columns.values())} FROM originals t OFFSET 0) copy""",
        [original],
    )
