"""One mail for each person, with all that is new for them."""

from collections.abc import Sequence
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from cms.core.mail import MailNotSent, public_link, send_mail
from cms.notifications.bundles import Bundle, bundle_notifications
from cms.notifications.models import Notification, NotificationPreference
from cms.people.held_roles import load_person
from cms.people.users import User

BETWEEN_MAILS = timedelta(minutes=5)
GIVE_UP_AFTER = timedelta(days=2)
_LISTED_OF_A_KIND = 20


def mail_notifications() -> None:
    due = Notification.objects.filter(is_mail_due=True)
    resting = NotificationPreference.objects.filter(mail_tried_at__gt=timezone.now() - BETWEEN_MAILS)
    for user in User.objects.filter(id__in=due.values("user_id")).exclude(id__in=resting.values("user_id")):
        own = due.filter(user=user)
        ids = list(own.values_list("id", flat=True))
        unread = own.filter(id__in_list=ids, read_at=None, created_at__gt=timezone.now() - GIVE_UP_AFTER)
        may_have_left = User.objects.filter(id=user.pk, roles_from_groups__has_lapsed=True).exists()
        person = load_person(user.pk) if user.email and not may_have_left else None
        newest_first = unread.select_related("event__site").order_by("-created_at")
        bundles = bundle_notifications(person, newest_first) if person else []
        if not bundles or _try_sending(user, bundles):
            own.filter(id__in_list=ids).update(is_mail_due=False)


def _try_sending(user: User, bundles: Sequence[Bundle]) -> bool:
    failed = False
    try:
        send_mail(user.email, _subject(bundles), _body(bundles))
    except MailNotSent:
        failed = True
    NotificationPreference.objects.update_or_create(
        user=user, defaults={"mail_tried_at": timezone.now(), "mail_failed": failed}
    )
    return not failed


def _subject(bundles: Sequence[Bundle]) -> str:
    more = sum(len(each.headlines) for each in bundles[1:])
    return f"[Remit] {bundles[0].title}" + (f", and {more:,} more" if more else "")


def _body(bundles: Sequence[Bundle]) -> str:
    paragraphs = []
    for bundle in bundles:
        site = f"{bundle.site_name}: " if bundle.site_name else ""
        for headline, _ in bundle.headlines[:_LISTED_OF_A_KIND]:
            paragraphs.append(f"{site}{headline.title}\n{public_link(headline.link)}")
        if len(bundle.headlines) > _LISTED_OF_A_KIND:
            paragraphs.append(f"{site}{bundle.title} in all.\n{public_link(reverse('admin:notifications'))}")
    settings = public_link(reverse("admin:notification-settings"))
    return "\n\n".join([*paragraphs, f"-- \nChoose what Remit tells you: {settings}\n"])
