"""What a reviewer must know about the agent that proposed a change set."""

from agents.credentials.models import Credential
from agents.permissions.agent import Agent
from cms.changesets.proposals.simulation import ReviewWarning
from cms.core.actor import Actor, Author
from cms.wording import quoted


def get_proposer_status(author: Author) -> tuple[Actor, list[ReviewWarning]]:
    """Returns the agent and the warnings about it. Expiry is not one: a sale may start after its agent has expired."""
    agent = Agent(Credential.objects.get(id=author.id))
    credential, warnings = agent.credential, []
    if credential.revoked_at or credential.paused_at:
        code = "revoked" if credential.revoked_at else "paused"
        warnings.append(
            ReviewWarning(
                code, f"The credential {quoted(credential.name)} has been {code} since it proposed this."
            )
        )
    if "propose_changes" not in agent.tools:
        warnings.append(
            ReviewWarning(
                "narrowed", f"{quoted(credential.name)} was narrowed, and may no longer propose changes."
            )
        )
    return agent, warnings
