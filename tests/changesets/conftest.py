import pytest

from cms.changesets.proposals.actions import open_change_set
from tests.change_sets import update
from tests.changesets.sales import Sales
from tests.conftest import SETUP


@pytest.fixture
def submit(shop):
    """Through the action, so that the answer is the stored change set."""
    return lambda *operations, by=SETUP: open_change_set(by, shop, operations=operations, submit=True)


@pytest.fixture
def sale(submit, live_mug):
    return submit(update(live_mug, price=10))


@pytest.fixture
def sales(operator, live_mug, clock):
    return Sales(operator, live_mug, clock)
