from agents.actor.calling import INSTRUCTIONS, call_tool, list_tools  # noqa: F401
