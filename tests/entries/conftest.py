import pytest

from cms.entries.actions import simulate_writes, write_entries
from cms.schema.site_schema import get_site
from tests.conftest import SETUP


@pytest.fixture
def write(shop):
    """Through the action, on the shop as it now is."""
    return lambda *writes, by=SETUP, **more: write_entries(by, shop, writes, **more)


@pytest.fixture
def try_out(shop):
    """The batch that the writes would make as a proposal."""
    return lambda *writes, by=SETUP: simulate_writes(by, get_site(SETUP, shop.slug), writes)
