"""Comparing vectors in the database, by pgvector or sqlite-vec.

Every readable vector is compared. An approximate index would be built from hidden entries too, and let them decide
which others are found.
"""

from array import array
from collections.abc import Sequence
from typing import Any

from django.db import DatabaseError, connection, transaction

from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.errors import Unavailable
from cms.entries.reading.value_sql import Sql


def stored_vector(vector: Sequence[float]) -> Any:
    return (
        f"{{{','.join(f'{each:.7g}' for each in vector)}}}"
        if on_postgresql()
        else array("f", vector).tobytes()
    )


def distance_from(vector: Sequence[float]) -> Sql:
    """The cosine distance of the row `held`, or null if a service has changed the model behind its name."""
    if not on_postgresql():
        _load_sqlite_vec()
        text = (
            f"CASE WHEN length(held.vector) = {4 * len(vector)} THEN vec_distance_cosine(held.vector, %s) END"
        )
        return Sql(text, [stored_vector(vector)])
    # Hosts such as Supabase keep extensions in a schema of their own.
    schema = _pgvector_schema()
    # The subquery has the question's vector parsed once, and not for each row.
    return Sql(
        f"""CASE WHEN cardinality(held.vector) = {len(vector)} THEN {schema}.cosine_distance(
                held.vector::{schema}.vector, (SELECT %s::real[]::{schema}.vector)) END""",
        [stored_vector(vector)],
    )


def check_vectors_can_be_compared(*, install: bool = False) -> None:
    if not on_postgresql():
        return _load_sqlite_vec()
    try:
        _pgvector_schema()
    except Unavailable as missing:
        if not install:
            raise
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError:
            raise missing from None
    return None


def _pgvector_schema() -> str:
    rows = fetch_all("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
    if not rows:
        raise Unavailable(
            "Ranking by meaning needs PostgreSQL's extension pgvector. Install it, and run `CREATE EXTENSION vector`."
        )
    return str(rows[0][0])


def _load_sqlite_vec() -> None:
    connection.ensure_connection()
    database = connection.connection
    if getattr(connection, "compares_vectors_on", None) is database:
        return
    try:
        import numpy
        import sqlite_vec
    except ImportError:
        raise Unavailable(
            "On SQLite, ranking by meaning needs Remit's `semantic` extra: pip install '.[semantic]'."
        ) from None
    if hasattr(database, "enable_load_extension"):
        database.enable_load_extension(True)
        sqlite_vec.load(database)
        database.enable_load_extension(False)
    else:
        # Pythons from pyenv and for macOS often cannot load extensions. Stored vectors have length 1.
        def distance(one: bytes, other: bytes) -> float:
            return 1 - float(numpy.frombuffer(one, "f4").dot(numpy.frombuffer(other, "f4")))

        database.create_function("vec_distance_cosine", 2, distance, deterministic=True)
    connection.compares_vectors_on = database  # type: ignore[attr-defined]
