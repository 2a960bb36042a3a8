import pytest
from django.core.exceptions import ImproperlyConfigured

from cms.core.mail import MailNotSent, send_mail
from cms.project import environment


def test_a_subject_cannot_add_a_header(mail_server):
    send_mail("kim@example.com", "Über\r\nBcc: other@example.com", "Grüße")
    (message,) = mail_server.messages
    assert (message["Subject"], message["Bcc"]) == ("Über Bcc: other@example.com", None)
    assert message.get_content().strip() == "Grüße"


def test_a_server_that_is_down_is_named(mail_server):
    mail_server.stop()
    with pytest.raises(MailNotSent, match=r"The mail server 127\.0\.0\.1 did not take the mail"):
        send_mail("kim@example.com", "Hello", "")


@pytest.mark.parametrize(
    ("url", "port", "password", "starttls", "tls"),
    [
        ("smtp://relay", 25, "", False, False),
        ("smtp://me:p%40ss@relay:587", 587, "p@ss", True, False),
        ("smtp+tls://relay", 587, "", True, False),
        ("smtps://me:pass@relay/", 465, "pass", False, True),
    ],
)
def test_a_password_goes_only_over_tls(monkeypatch, url, port, password, starttls, tls):
    monkeypatch.setenv("EMAIL_URL", url)
    found = environment.mail_server("https://cms.example.com")
    names = ("EMAIL_PORT", "EMAIL_HOST_PASSWORD", "EMAIL_USE_TLS", "EMAIL_USE_SSL", "DEFAULT_FROM_EMAIL")
    assert [found[name] for name in names] == [port, password, starttls, tls, "Remit <remit@cms.example.com>"]


@pytest.mark.parametrize(
    "url", ["relay:25", "http://relay:25", "smtp://me:se/cret@relay", "smtp://relay?ssl=1"]
)
def test_a_bad_address_is_refused_without_repeating_it(monkeypatch, url):
    monkeypatch.setenv("EMAIL_URL", url)
    with pytest.raises(ImproperlyConfigured, match="EMAIL_URL must be") as refusal:
        environment.mail_server("https://cms.example.com")
    assert "cret" not in str(refusal.value)
