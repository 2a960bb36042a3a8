"""Makes django-oauth-toolkit issue a token only while the operator's consent is still valid."""

from typing import Any

from django.db import transaction
from oauth2_provider.models import AccessToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError

from agents.oauth.models import Consent
from cms.core.tokens import hash_token

SCOPE = "mcp"


class ConsentValidator(OAuth2Validator):
    # Clients ask for all sorts of OAuth scopes. None grants anything: the credential's scope decides.
    def validate_scopes(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def is_within_original_scope(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def _load_application(self, client_id: Any, request: Any) -> Any:
        # Basic authentication can carry a NUL, which PostgreSQL cannot compare.
        return None if "\0" in (client_id or "") else super()._load_application(client_id, request)

    def _create_authorization_code(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        # Only an ID token would carry it, and Remit issues none. Its column is short.
        request.nonce = None
        return super()._create_authorization_code(request, *args, **kwargs)

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        consent = _lock_valid_consent(request)
        token["scope"] = SCOPE
        super().save_bearer_token(token, request, *args, **kwargs)
        consent.grant = None
        consent.access_token = AccessToken.objects.get(token_checksum=hash_token(token["access_token"]))
        consent.save()


def _lock_valid_consent(request: Any) -> Consent:
    """Locked, so that a code or a refresh token that is sent twice at once is honoured once."""
    consents = Consent.objects.select_for_update(of=["self"]).filter(client=request.client)
    if request.grant_type == "authorization_code":
        consent = consents.filter(grant__code=request.code).first()
    else:
        consent = consents.filter(access_token=request.refresh_token_instance.access_token_id or 0).first()
    if consent is None or consent.token_hash != consent.credential.token_hash:
        raise InvalidGrantError("This client was disconnected. Connect again.", request=request)
    # A paused credential's client keeps its tokens fresh, and so works again once it is resumed.
    if (status := consent.credential.status) not in ("active", "paused"):
        raise InvalidGrantError(f"This credential is {status}.", request=request)
    return consent
