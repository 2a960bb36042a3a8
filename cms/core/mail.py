"""Sending mail through the server that `EMAIL_URL` names."""

import logging

from django.conf import settings
from django.core.mail import EmailMessage

from cms.core.errors import Problem

logger = logging.getLogger(__name__)


class MailNotSent(Problem):
    status, code, title = 502, "mail_not_sent", "The mail was not sent"


def mail_is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def public_link(path: str) -> str:
    """The address to put in a mail. It never comes from a request, whose Host header the sender chooses."""
    return f"{settings.REMIT_PUBLIC_URL}{path}"


def send_mail(to: str, subject: str, body: str) -> None:
    """Sends plain text now, so call it outside a transaction, and best from a job."""
    if not mail_is_set_up():
        raise MailNotSent("No mail server is set up. Set EMAIL_URL.")
    # A subject may hold a user's text, and a line break there would start a new header.
    message = EmailMessage(
        " ".join(subject.split()), body, to=[to], headers={"Auto-Submitted": "auto-generated"}
    )
    try:
        message.send()
    except (OSError, ValueError) as error:
        logger.warning("The mail server %s did not take a mail: %r", settings.EMAIL_HOST, error)
        raise MailNotSent(f"The mail server {settings.EMAIL_HOST} did not take the mail: {error}") from error
