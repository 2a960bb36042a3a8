from typing import Any

from pydantic import Field

from agents.access_requests.actions import NewAccessRequest, access_request_deed
from agents.policy.surface import A_SITE
from agents.tools.tool import Context, SitelessWrites, writes
from cms.core.idempotency import Deed


class RequestAccessArguments(SitelessWrites):
    reason: str
    types: dict[str, Any] = Field(description=NewAccessRequest.model_fields["types"].description)


@writes(A_SITE, destructive=False, idempotent=True)
def request_access(context: Context, given: RequestAccessArguments) -> Deed[Any]:
    """Ask the operators for access that your task needs and your scope lacks. Ask for the least that will do."""
    return access_request_deed(context.actor, {"reason": given.reason, "types": given.types})
