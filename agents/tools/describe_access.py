from typing import Any

from agents.policy.surface import Need
from agents.tools.tool import Context, ReadArguments, reads


@reads(Need(site=False))
def describe_access(context: Context, given: ReadArguments) -> dict[str, Any]:
    """Who you are: your sites with their locales and types, what you may read and change, what is left of
    your caps, and an `inbox` of reviewers' and operators' answers. Call this first."""
    return context.actor.describe()
