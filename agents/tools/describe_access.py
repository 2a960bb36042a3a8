from typing import Any

from agents.policy.surface import Need
from agents.tools.tool import Context, ReadArguments, reads


@reads(Need(site=False))
def describe_access(context: Context, given: ReadArguments) -> dict[str, Any]:
    """Who you are: your sites with their locales and types, what you may read and change, and what is left of
    your caps. Call this first."""
    return context.actor.describe()
