"""The gate to live asks for the right to publish. `tests/approvals` tries its approval rules."""

from dataclasses import replace

import pytest

from cms.changesets.publishing import publish_change_set
from cms.core.actor import Actor
from cms.core.errors import Forbidden
from cms.entries.actions import write_entries
from cms.entries.writes import Unpublish
from cms.permissions import roles
from cms.permissions.scope import OPERATIONS, Grant, Scopes


def test_a_publisher_needs_the_right_on_each_type_that_moves(shop, editor, live_mug, sale):
    editor_scope = roles.BUILT_IN_ROLES["editor"].scope
    scope = replace(editor_scope, types={**editor_scope.types, "product": Grant(OPERATIONS)})
    person = Actor(editor.actor.author, Scopes([scope]))
    with pytest.raises(Forbidden, match="product"):
        publish_change_set(person, shop, sale.id, digest=sale.digest)
    with pytest.raises(Forbidden, match="product"):
        write_entries(person, shop, [Unpublish(live_mug["id"])])
