from agents.actor.admission import agent_holding, agent_with_id  # noqa: F401
