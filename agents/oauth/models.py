from django.db import models
from django.utils import timezone

from agents.credentials.models import Credential
from cms.core.columns import ExactText
from cms.core.models import UUIDModel


class Consent(UUIDModel):
    """An operator's permission for a client to act as a credential. It points at the code, and later at each token."""

    credential = models.ForeignKey(Credential, models.CASCADE, related_name="consents")
    # The credential's token hash when consent was given, so that rotating the token disconnects the client.
    token_hash = ExactText(max_length=64)
    client = models.ForeignKey("oauth2_provider.Application", models.CASCADE, related_name="consents")
    grant = models.OneToOneField("oauth2_provider.Grant", models.SET_NULL, null=True, related_name="+")
    access_token = models.OneToOneField(
        "oauth2_provider.AccessToken", models.SET_NULL, null=True, related_name="+"
    )
    given_by = ExactText(max_length=150)
    given_at = models.DateTimeField(default=timezone.now)
