import pytest

from tests.check_fixtures import add_check


@pytest.fixture
def bot(make_agent, operator):
    add_check(operator, "max_change", field="price", percent=20)
    vouched = {"auto_publish": True, "owner": "operator"}
    return make_agent(name="bot", product="read,create,update,delete", credential=vouched)


@pytest.fixture
def cup(editor):
    return editor.publish(editor.create("product", name="Cup", price=100))
