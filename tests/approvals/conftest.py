import pytest

from tests.approval_fixtures import add_rule


@pytest.fixture
def lena(make_person):
    """She alone has the role that the rule asks for."""
    return make_person("legal", name="lena", **{"*": "read,create,update,approve,publish"})


@pytest.fixture
def rule(lena, live_mug):
    return add_rule(types=["product"], roles=["legal"])
