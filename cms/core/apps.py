from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class CoreConfig(AppConfig):
    name = "cms.core"

    def ready(self) -> None:
        from cms.core.db.side_database import (
            fill_after_migrating,
            keep_in_side_database,
            return_rows_for_migrating,
        )
        from cms.core.locks.deferred_writes import DEFERRABLE_WRITES
        from cms.core.models import DeferredWrite
        from cms.core.token_revocations import REVOKE_TOKEN, store_token_revocation

        DEFERRABLE_WRITES[REVOKE_TOKEN] = store_token_revocation
        keep_in_side_database(DeferredWrite)
        pre_migrate.connect(return_rows_for_migrating)
        post_migrate.connect(fill_after_migrating, sender=self)
