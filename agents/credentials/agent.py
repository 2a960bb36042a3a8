from agents.actor.agent import Agent  # noqa: F401
