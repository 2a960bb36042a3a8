"""How allauth behaves in Remit. None of allauth's own pages is served."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib import messages
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from cms.core.restoration import HELD_NOTICE, is_held
from cms.signin import encryption


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": "Too many wrong codes. Wait 15 minutes, or ask an operator to lift the block."
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_login_stages(self) -> list[str]:
        return ["allauth.mfa.stages.AuthenticateStage"]

    def is_safe_url(self, url: str) -> bool:
        return url_has_allowed_host_and_scheme(url, {self.request.get_host()}, self.request.is_secure())

    def login(self, request: HttpRequest, user: Any) -> None:
        super().login(request, user)
        # A restore ends every session, so everyone comes by here.
        if is_held():
            messages.warning(request, HELD_NOTICE)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Remit's pages say what happened in their own words."""


class MfaAdapter(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "This code is wrong, or was used already."
    }

    def get_totp_issuer(self) -> str:
        return "Remit"

    def get_totp_label(self, user: Any) -> str:
        return f"{user.get_username()} at {self.request.get_host().partition(':')[0]}"

    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)
