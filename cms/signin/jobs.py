from datetime import timedelta

from django.utils import timezone

from cms.core.mail import MailNotSent
from cms.jobs.decorator import TryAgain, job
from cms.signin.lapsing import pause_unconfirmed_people
from cms.signin.links import mail_forgotten_password_links
from cms.signin.models import CacheEntry, PasswordLink


@job(slow=True, never_held=True)
def mail_reset_link(email: str) -> None:
    """A job, so that the page takes as long for an address that nobody has."""
    try:
        mail_forgotten_password_links(email)
    except MailNotSent as failure:
        raise TryAgain(failure.detail) from failure


@job(every=timedelta(hours=1))
def forget_expired_links_and_limits() -> None:
    PasswordLink.objects.filter(expires_at__lt=timezone.now()).delete()
    CacheEntry.objects.filter(expires__lt=timezone.now()).delete()


@job(every=timedelta(hours=1), never_held=True)
def pause_people_who_may_have_left() -> None:
    """People sign in while a restore holds the rest, so this must go on too."""
    pause_unconfirmed_people()
