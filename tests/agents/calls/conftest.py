import pytest


@pytest.fixture
def capped(make_agent):
    """`capped(calls_per_period=(2, "1h"), open_change_sets=1)`: an agent that may do anything to products."""

    def make(**caps):
        shaped = {
            name: dict(zip(("limit", "period"), cap, strict=True))
            if isinstance(cap, tuple)
            else {"limit": cap}
            for name, cap in caps.items()
        }
        return make_agent(product="read,create,update,delete", credential={"caps": shaped})

    return make


@pytest.fixture
def calls_of(operator):
    """Oldest first."""
    return lambda agent, **query: operator.list(f"/credentials/{agent.credential.id}/calls", **query)[::-1]
