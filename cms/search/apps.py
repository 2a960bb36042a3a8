from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "cms.search"

    def ready(self) -> None:
        from cms.core.db.side_database import keep_in_side_database
        from cms.entries.derived.registry import register_derived_data
        from cms.entries.reading.filtersets import FURTHER_FILTERS
        from cms.entries.reading.lists import MATCH_DETAILS, MatchDetails
        from cms.search.indexing import SearchIndex
        from cms.search.meaning.vector_index import VectorIndex
        from cms.search.models import EmbeddingState
        from cms.search.queries import search_filter
        from cms.search.snippets import find_snippets

        keep_in_side_database(EmbeddingState)
        register_derived_data(SearchIndex())
        # Second, so that an erasure first waits for the rows that the job holds while it stores vectors.
        register_derived_data(VectorIndex())
        FURTHER_FILTERS["q"] = search_filter
        MATCH_DETAILS["q"] = MatchDetails(("field", "snippet"), find_snippets)
