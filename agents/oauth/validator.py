"""Makes django-oauth-toolkit issue a token only while the operator's consent is still valid."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError

from agents.oauth.models import Consent
from agents.oauth.refresh_grace import current_pair, find_refresh_token, next_pair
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

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        # A stranger takes no lock.
        if find_refresh_token(refresh_token) is None:
            return False
        with transaction.atomic():
            _lock_client(client)
            current = current_pair(refresh_token)
            judged = current[0].refresh_token if current else refresh_token
            is_valid: bool = super().validate_refresh_token(judged, client, request, *args, **kwargs)
        request.refresh_token = refresh_token
        return is_valid

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        _lock_client(request.client)
        token["scope"] = SCOPE
        if request.grant_type == "authorization_code":
            consent = _lock_valid_consent(request, Q(grant__code=request.code))
        elif current := current_pair(request.refresh_token):
            pair, stored = current
            _lock_valid_consent(request, Q(access_token=stored.access_token))
            seconds_left = int((stored.access_token.expires - timezone.now()).total_seconds())
            token.update(asdict(pair), expires_in=seconds_left)
            return
        else:
            spent = find_refresh_token(request.refresh_token)
            consent = _lock_valid_consent(request, Q(access_token=(spent and spent.access_token_id) or 0))
            token.update(asdict(next_pair(request.refresh_token, spent)))
        super().save_bearer_token(token, request, *args, **kwargs)
        consent.grant = None
        consent.access_token = AccessToken.objects.get(token_checksum=hash_token(token["access_token"]))
        consent.save()


def _lock_client(client: Application) -> None:
    """Of two refreshes at once, the second must see all that the first did, or it would look like theft."""
    Application.objects.select_for_update(no_key=True).filter(pk=client.pk).first()


def _lock_valid_consent(request: Any, which: Q) -> Consent:
    """Locked, so that it is not withdrawn while its tokens are replaced."""
    consent = Consent.objects.select_for_update(of=["self"]).filter(which, client=request.client).first()
    if consent is None or consent.token_hash != consent.credential.token_hash:
        raise InvalidGrantError("This client was disconnected. Connect again.", request=request)
    # A paused credential's client keeps its tokens fresh, and so works again once it is resumed.
    if (status := consent.credential.status) not in ("active", "paused"):
        raise InvalidGrantError(f"This credential is {status}.", request=request)
    return consent
