"""Scopes, and the one decision that every actor's request meets. It is pure Python, and denies by default.

`decide` returns None, or a `Denial` that says what is allowed instead:

>>> from cms.permissions.policy import decide
>>> from cms.permissions.resources import Action, Resource
>>> from cms.permissions.scope import Scope, Scopes
>>> scopes = Scopes([Scope.load({"sites": ["shop"], "types": {"product": {"operations": ["read"]}}})])
>>> decide(scopes, Action.READ, Resource("shop", "product")) is None
True
>>> decide(scopes, Action.DELETE, Resource("shop", "product")).detail
'This credential may not `delete` on `product`. It may: `read`.'
"""
