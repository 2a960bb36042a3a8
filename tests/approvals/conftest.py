import pytest

from tests.approval_fixtures import add_rule, make_person


@pytest.fixture
def lena(shop):
    """She alone has the role that the rule asks for."""
    return make_person("lena", "editor")


@pytest.fixture
def rule(lena, live_mug):
    return add_rule(types=["product"], roles=["editor"])
