"""`remit reindex`."""

import argparse
from typing import Any

from django.db import transaction

from cms.core.actor import System
from cms.core.commands import RemitCommand
from cms.entries.derived.registry import rebuild_derived_data, repair_derived_storage
from cms.entries.models import Entry
from cms.schema.site_schema import get_site, lock_site
from cms.sites.queries import list_sites
from cms.wording import counted


class Command(RemitCommand):
    help = "Build every index again from the entries. Writes to a site wait while it is done."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--site", help="Only this site.")

    def handle(self, *args: Any, **options: Any) -> None:
        actor = System("reindex")
        sites = [get_site(actor, options["site"])] if options["site"] else list_sites(actor)
        with transaction.atomic():
            repair_derived_storage()
        for each in sites:
            with transaction.atomic():
                site = lock_site(actor, each.slug, exclusive=True)
                entries = Entry.objects.filter(site=site.id)
                rebuild_derived_data(site, entries)
            self.stdout.write(f"{site.slug}: indexed {counted(entries.count(), 'entry', 'entries')}.")
