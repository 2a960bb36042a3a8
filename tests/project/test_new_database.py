from django.db import connection

SCHEMA = {
    "sqlite": [
        """SELECT m.name, c.name, c.type, c."notnull", c.dflt_value, c.pk, m.sql LIKE '%WITHOUT ROWID'
           FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'""",
        """SELECT m.name, k."from", k."table", k."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) k""",
        """SELECT m.name, (SELECT group_concat(name) FROM pragma_index_info(i.name))
           FROM sqlite_master m, pragma_index_list(m.name) i WHERE i.origin != 'c'""",
        "SELECT sql FROM sqlite_master WHERE type != 'table' OR sql LIKE 'CREATE VIRTUAL%'",
    ],
    "postgresql": [
        """SELECT table_name, column_name, udt_name, character_maximum_length, is_nullable, column_default,
                  collation_name, is_identity FROM information_schema.columns WHERE table_schema = 'public'""",
        """SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
           WHERE connamespace = 'public'::regnamespace""",
        """SELECT regexp_replace(indexdef, 'INDEX [^ ]+ ON', 'INDEX ON') FROM pg_indexes
           WHERE schemaname = 'public'""",
        "SELECT relname, reloptions::text FROM pg_class WHERE reloptions IS NOT NULL",
        "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal",
    ],
}


def described(rows_of):
    statements = [*SCHEMA[connection.vendor], "SELECT app, name FROM django_migrations"]
    return {tuple(row) for sql in statements for row in rows_of(sql)}


def connection_rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_a_new_database_has_the_tables_that_the_migrations_leave(run_remit, empty_installation):
    printed = run_remit("migrate", env=empty_installation.env).stdout

    assert "No migrations to apply" in printed
    assert described(empty_installation.rows) == described(connection_rows)
    assert empty_installation.rows("SELECT id FROM core_hashkey") == [(1,)]
