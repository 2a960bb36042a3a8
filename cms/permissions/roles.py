"""The scopes of the built-in roles."""

from dataclasses import replace

from cms.permissions.resources import Action
from cms.permissions.scope import EVERY, OPERATIONS, REVIEW_OPERATIONS, Grant, Scope

EDITOR = Scope(
    sites=(EVERY,),
    types={EVERY: Grant((*OPERATIONS, *REVIEW_OPERATIONS))},
    rights=frozenset({Action.REVIEW, Action.OVERRIDE, Action.IMPORT, Action.EXPORT}),
    holder="Your role",
)
OPERATOR = replace(EDITOR, rights=EDITOR.rights | {Action.MANAGE, Action.ADMINISTER})
