import pytest


@pytest.fixture
def writer(make_agent):
    """A wide credential, which authors and editors may ask."""
    everything = {"*": "read,create,update,delete"}
    return make_agent(name="writer", credential={"open_to": ["author", "editor"]}, **everything)
