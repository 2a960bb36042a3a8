from django.apps import AppConfig


class EntriesConfig(AppConfig):
    name = "cms.entries"

    def ready(self) -> None:
        from cms.entries.derived.registry import register_derived_data
        from cms.entries.filter_index import FilterIndex
        from cms.entries.where_used_index import WhereUsedIndex

        register_derived_data(FilterIndex())
        register_derived_data(WhereUsedIndex())
