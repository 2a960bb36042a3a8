"""Bundling, mail and switches."""

import pytest

from cms.notifications import kinds
from cms.notifications.collecting import collect_notifications
from cms.notifications.mailing import mail_notifications
from cms.people.users import User
from tests.admin_client import form_values, signed_in
from tests.api_client import ok
from tests.change_sets import SETS, propose, update

PAGE, SETTINGS = "/admin/notifications/", "/admin/notifications/settings/"


@pytest.fixture
def mails(mail_server, editor):
    User.objects.filter(username="editor").update(email="editor@example.com")

    def send_due():
        collect_notifications()
        mail_notifications()
        return mail_server.messages

    return send_due


def test_many_become_one_in_the_admin_and_by_mail(mails, price_bot, live_mug, clock):
    made = [propose(price_bot, update(live_mug, price=price)) for price in range(3)]
    (mail,) = mails()
    assert (mail["To"], mail["Subject"]) == ("editor@example.com", "[Remit] 3 change sets wait for you")
    links = [f"/admin/sites/shop/change-sets/{each['id']}/" for each in made]
    assert all(f"http://testserver{link}" in mail.get_content() for link in links)

    propose(price_bot, update(live_mug, price=4))
    assert len(mails()) == 1
    clock.advance(minutes=5)
    assert [each["Subject"].strip() for each in mails()[1:]] == [
        "[Remit] “Prices” from price-bot waits for your review"
    ]

    client = signed_in("editor")

    def unread():
        return next(each.count for each in client.get(SETTINGS).wsgi_request.frame.links if each.url == PAGE)

    assert unread() == 4
    page = client.get(PAGE).text
    assert "4 change sets wait for you" in page
    assert all(link in page for link in links)
    assert unread() == 0


def test_a_title_stays_text(mails, price_bot, live_mug):
    title = "<b>Sale</b>\nBcc: else@example.com"
    ok(price_bot.post(SETS, title=title, operations=[update(live_mug, price=1)], submit=True), 201)
    (mail,) = mails()
    assert (mail.get_content_type(), mail["Bcc"]) == ("text/plain", None)
    assert "“<b>Sale</b> Bcc: else@example.com”" in mail.get_content()
    assert "&lt;b&gt;Sale" in signed_in("editor").get(PAGE).text


def test_a_mail_server_that_is_down_loses_nothing(mails, mail_server, settings, price_bot, live_mug, clock):
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "not", "accepted"
    propose(price_bot, update(live_mug, price=1))
    assert mails() == []
    assert "did not take the last mail" in signed_in("editor").get(SETTINGS).text
    settings.EMAIL_HOST_USER = ""
    clock.advance(minutes=5)
    assert len(mails()) == 1
    mail_server.stop()
    propose(price_bot, update(live_mug, price=2))
    clock.advance(minutes=5)
    mails()
    assert "2 change sets wait for you" in signed_in("editor").get(PAGE).text


def test_each_way_is_turned_off_alone_and_an_old_page_undoes_nothing(
    mails, news, editor, price_bot, live_mug
):
    client = signed_in("editor")
    shown = client.get(SETTINGS)

    def untick(way):
        values = dict(form_values(shown, "switches"))
        client.post(SETTINGS, values | {way: [each for each in values[way] if each != "waiting"]})

    untick("mail")
    propose(price_bot, update(live_mug, price=1))
    assert (mails(), len(news(editor))) == ([], 1)
    untick("admin")
    propose(price_bot, update(live_mug, price=2))
    assert (mails(), news(editor)) == ([], [])


def test_a_kind_that_breaks_holds_up_no_other(news, monkeypatch, editor, price_bot, live_mug):
    waiting = kinds.notification_kinds()["waiting"]
    broken = kinds.NotificationKind(
        **vars(waiting) | {"name": "broken", "order": 0, "recipients": lambda _: 1 / 0}
    )
    monkeypatch.setitem(kinds._kinds, "broken", broken)
    propose(price_bot, update(live_mug, price=1))
    assert len(news(editor)) == 1
