"""Second factors' secrets are stored encrypted, under a key that comes from the installation's secret."""

import base64
from collections.abc import Sequence
from contextlib import suppress

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _cipher([]).encrypt(text.encode()).decode()


def decrypt(text: str) -> str:
    """Raises `InvalidToken` if another secret encrypted it."""
    return _cipher(settings.SECRET_KEY_FALLBACKS).decrypt(text).decode()


def reencrypt_second_factors(old_secrets: Sequence[str]) -> None:
    """Moves them to the current secret, so that the old one can be removed."""
    if not old_secrets:
        return
    cipher = _cipher(old_secrets)
    with transaction.atomic():
        for authenticator in Authenticator.objects.select_for_update().order_by("id"):
            for name in {"secret", "seed"} & authenticator.data.keys():
                with suppress(InvalidToken):
                    authenticator.data[name] = cipher.rotate(authenticator.data[name]).decode()
            authenticator.save(update_fields=["data"])


def _cipher(old_secrets: Sequence[str]) -> MultiFernet:
    keys = (
        salted_hmac("second factor", "", secret, algorithm="sha256").digest()
        for secret in (settings.SECRET_KEY, *old_secrets)
    )
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])
