"""Lets the answer to a request use the simulation that its action has just run, and not run another."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cms.changesets.proposals.simulation import Simulation

_collected: ContextVar[dict[str, Simulation] | None] = ContextVar("fresh_simulations", default=None)


@contextmanager
def collect_simulations(by_change_set: dict[str, Simulation]) -> Iterator[None]:
    token = _collected.set(by_change_set)
    try:
        yield
    finally:
        _collected.reset(token)


def offer_simulation(simulation: Simulation) -> None:
    """For an action that changes no operation and no content after it has simulated the set."""
    if (collected := _collected.get()) is not None:
        collected[simulation.change_set.id] = simulation
