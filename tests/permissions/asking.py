"""Scopes in short, and questions to the policy."""

from cms.permissions.policy import decide
from cms.permissions.resources import Resource
from cms.permissions.scope import Scope, Scopes

NAMES = {"f1": "name", "f2": "price", "f3": "cost"}
CHEAP = {"field": "f2", "locale": "", "lookup": "lt", "operand": "10", "compared": 10, "kind": "decimal"}


def may(operations, **narrowed):
    return {"operations": operations.split(), **narrowed}


def scope(**types):
    return Scope.load({"sites": ["shop"], "types": types})


def told(denial):
    return denial and (denial.part, list(denial.refused), list(denial.allowed))


def ask(held, action, type=None, site="shop", **about):
    """`held` is one scope, or a list with the widest first."""
    scopes = Scopes(held if isinstance(held, list) else [held])
    return decide(scopes, action, Resource(site, type, field_names=NAMES, **about))
