from django.apps import AppConfig
from django.db.backends.signals import connection_created


class EntriesConfig(AppConfig):
    name = "cms.entries"

    def ready(self) -> None:
        from cms.entries.derived.filter_index import FilterIndex
        from cms.entries.derived.path_index import PathIndex
        from cms.entries.derived.registry import register_derived_data
        from cms.entries.derived.where_used_index import WhereUsedIndex
        from cms.entries.reading.exact_aggregates import add_exact_aggregates

        register_derived_data(FilterIndex())
        register_derived_data(WhereUsedIndex())
        register_derived_data(PathIndex())
        connection_created.connect(add_exact_aggregates)
