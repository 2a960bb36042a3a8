"""What a reviewer must know about the agent that proposed a change set."""

from agents.actor.agent import Agent
from agents.credentials.models import Credential
from cms.changesets.rehearsal import Caution
from cms.core.actor import Actor, Author
from cms.wording import quoted


def standing_of(author: Author) -> tuple[Actor, list[Caution]]:
    """Expiry is no caution: it was planned, and a sale may well start after its agent's work is done."""
    agent = Agent(Credential.objects.get(id=author.id))
    credential, cautions = agent.credential, []
    if credential.revoked_at or credential.paused_at:
        code = "revoked" if credential.revoked_at else "paused"
        cautions.append(
            Caution(code, f"The credential {quoted(credential.name)} has been {code} since it proposed this.")
        )
    if "propose_changes" not in agent.tools:
        cautions.append(
            Caution("narrowed", f"{quoted(credential.name)} was narrowed, and may no longer propose changes.")
        )
    return agent, cautions
