import pytest


@pytest.fixture
def writer(make_agent):
    """A wide credential, which authors and editors may ask."""
    everything = {"*": "read,create,update,delete"}
    return make_agent(name="writer", credential={"open_to": ["author", "editor"]}, **everything)


@pytest.fixture
def during_run(monkeypatch):
    """Does something while the nth run waits for the model, from the test's own thread."""

    def arrange(number, action):
        from agents.gateway.gateway import Gateway

        request, asked = Gateway.request, []

        def interrupted(*arguments, **options):
            asked.append(1)
            if len(asked) == number:
                action()
            return request(*arguments, **options)

        monkeypatch.setattr(Gateway, "request", interrupted)

    return arrange
