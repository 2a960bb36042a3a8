"""Keeps Remit's tables from a host's own data API, which would answer for them past every scope.

Supabase and Neon serve a schema over HTTP, and can grant each new table in it to the roles that their callers get.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from cms.core.errors import Unavailable

# Those hosts' roles, and any that PostgREST's login role can become.
_ROLES = """
    SELECT oid FROM pg_roles WHERE rolname <> current_user AND (
        rolname IN ('anon', 'anonymous', 'authenticated', 'service_role')
        OR oid IN (SELECT roleid FROM pg_auth_members WHERE member = to_regrole('authenticator'))
    )
"""
_GRANTS = """
    WITH tables AS (SELECT to_regclass(quote_ident(name))::oid AS id FROM unnest(%s::text[]) AS name)
    SELECT DISTINCT pg_class.oid::regclass::text, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class, aclexplode(relacl)
    WHERE grantee = ANY(%s::oid[]) AND grantee <> relowner AND pg_class.oid IN (
        SELECT id FROM tables
        UNION SELECT objid FROM pg_depend JOIN tables ON refobjid = id WHERE classid = 'pg_class'::regclass
    )
"""
_PUBLIC = 0
_NEW_TABLE = re.compile(r'\s*CREATE TABLE "?(\w+)').match


@contextmanager
def closed_to_data_api() -> Iterator[None]:
    """Revokes their rights on Remit's tables. One that is made inside loses them before its migration commits."""
    if not (roles := _api_roles()):
        yield
        return

    def close_new_table(execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        result = execute(sql, *rest)
        if made := _NEW_TABLE(str(sql)):
            _revoke([made[1]], roles)
        return result

    _revoke([*connection.introspection.django_table_names(), "django_migrations"], roles)
    with connection.execute_wrapper(close_new_table):
        yield


def _api_roles() -> list[int]:
    if connection.vendor != "postgresql":
        return []
    with connection.cursor() as cursor:
        cursor.execute(_ROLES)
        roles = [role for (role,) in cursor.fetchall()]
    return roles and [*roles, _PUBLIC]


def _revoke(tables: list[str], roles: list[int]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_GRANTS, [tables, roles])
        if not (grants := cursor.fetchall()):
            return
        names, grantees = (", ".join(sorted(set(column))) for column in zip(*grants, strict=True))
        cursor.execute(f"REVOKE ALL ON {names} FROM {grantees} CASCADE")
        # PostgreSQL only warns whoever may not revoke.
        cursor.execute(_GRANTS, [tables, roles])
        if left := cursor.fetchone():
            raise Unavailable(
                f"The role `{left[1]}` of the host's data API has rights on `{left[0]}`, and Remit's role may not "
                "revoke them. Run `remit migrate` as the owner of the tables."
            )
