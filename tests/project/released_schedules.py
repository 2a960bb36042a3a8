"""Runs in an installation of its own, for `test_released_schedules.py`, and prints what it sees as JSON."""

import json
import sqlite3
import sys
from datetime import UTC, datetime, timedelta

import django
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from django.utils.module_loading import import_string

_MADE_AGAIN = ("django_migrations", "django_content_type", "auth_permission", "search_")


def upgrade(path):
    """Makes release 1's tables in this kind of database, fills them from its SQLite file, and migrates."""
    source = sqlite3.connect(path)
    MigrationExecutor(connection).migrate(
        source.execute("SELECT app, max(name) FROM django_migrations GROUP BY app").fetchall()
    )
    with transaction.atomic(), connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(_MADE_AGAIN):
                continue
            rows = source.execute(f"SELECT * FROM {table}")
            columns = [f'"{each[0]}"' for each in rows.description]
            cursor.executemany(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})",
                [[None if value is None else str(value) for value in row] for row in rows],
            )
            # The rows came with their ids, so PostgreSQL's counters have not moved as they would have in use.
            if connection.vendor == "postgresql":
                for each in connection.introspection.get_sequences(cursor, table):
                    cursor.execute(f"SELECT setval(%s, max({each['column']})) FROM {table}", [each["name"]])
    call_command("migrate", verbosity=0)


def observe():
    from django_tasks_db.models import DBTaskResult

    from cms.changesets.models import ChangeSet
    from cms.changesets.queries import ChangeSetReader
    from cms.core.actor import System
    from cms.entries.models import Entry
    from cms.jobs.runner import run_due_jobs
    from cms.schema.site_schema import get_site

    actor = System("test")
    site = get_site(actor, "shop")
    name, price = (site.types["product"].by_name[each].id for each in ("name", "price"))
    sets = {}
    for each in ChangeSet.objects.all():
        review = ChangeSetReader(actor, site, each.id)
        sets[each.title] = [
            each.status,
            each.approver and each.approver.name,
            each.schedule.author_name if each.has_schedule else None,
            each.reversal.reverts.title if each.is_reversal else None,
            review.digest == each.digest,
        ]
    jobs = sorted({import_string(each.task_path).name for each in DBTaskResult.objects.all()})
    on_sale = []
    for day in (1, 2, 3):
        for instant in (datetime(2090, 1, day, tzinfo=UTC) - timedelta(seconds=early) for early in (1, 0)):
            timezone.now = lambda instant=instant: instant
            run_due_jobs()
            live = [each.live.data for each in Entry.objects.all()]
            on_sale.append(sorted(each[name] for each in live if each[price] == 10 and "sale" in each[name]))
    return {"sets": sets, "jobs": jobs, "on_sale": on_sale}


if __name__ == "__main__":
    django.setup()
    if sys.argv[1:]:
        upgrade(sys.argv[1])
    sys.stdout.write(json.dumps(observe()))
