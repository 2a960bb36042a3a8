"""Any form that is sent twice acts once, and shows its first result."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import RequestFactory

from cms.admin.repeated_forms import answer_once
from cms.core.errors import Invalid
from cms.core.models import IdempotencyRecord, PersonalToken
from cms.jobs.jobs import forget_idempotency_keys
from cms.webhooks.models import Webhook
from tests.admin_client import signed_in
from tests.change_sets import propose, update
from tests.concurrency import at_once
from tests.form_filling import Form


@pytest.fixture
def browser(operator):
    return signed_in("operator")


def secret_in(response):
    return re.search(r'class="secret.*?data-copy="(.*?)"', response.text, re.DOTALL)[1]


def test_a_secret_is_made_once_shown_again_and_not_stored_readably(browser):
    form, before = Form(browser.get("/admin/account/"), "label"), PersonalToken.objects.count()
    first, second = (secret_in(form.send(label="Laptop")) for _ in range(2))
    assert (second, PersonalToken.objects.count()) == (first, before + 1)
    stored = str(list(IdempotencyRecord.objects.values_list()))
    assert first not in stored
    assert form["csrfmiddlewaretoken"] not in stored


def test_adding_a_person_shows_the_one_password_again(browser):
    form = Form(browser.get("/admin/people/"), "role")
    assert secret_in(form.send(name="new-editor")) == secret_in(form.send(name="new-editor"))


def test_an_import_shows_its_report_again(browser):
    form = Form(browser.get("/admin/sites/shop/import/"), "ticket")
    sent = {"file": SimpleUploadedFile("notes.csv", b"title,pages\nOne,3\nTwo,4\n"), "do": "preview"}
    form = Form(browser.post(form.action, form.inputs | sent), "ticket")
    assert all("2 written" in form.send(do="import").text for _ in range(2))


def test_other_values_or_the_page_opened_anew_act_again(browser):
    one, two = (Form(browser.get("/admin/account/"), "label") for _ in range(2))
    assert (
        len({secret_in(each) for each in (one.send(label="A"), one.send(label="B"), two.send(label="A"))})
        == 3
    )


def test_another_person_who_sends_the_same_form_does_not_get_its_answer(browser, editor):
    form = Form(browser.get("/admin/account/"), "label")
    first = secret_in(form.send(label="A"))
    browser.force_login(User.objects.get(username="editor"))
    assert secret_in(form.send(label="A")) != first


@pytest.mark.parametrize("first_answer_arrived", [True, False])
def test_publish_says_once_that_it_published(browser, price_bot, live_mug, first_answer_arrived):
    change_set = propose(price_bot, update(live_mug, price=13))
    form = Form(browser.get(f"/admin/sites/shop/change-sets/{change_set['id']}/"), "move")
    form.send(do="publish")
    if not first_answer_arrived:
        del browser.cookies["messages"]
    assert browser.get(form.send(do="publish")["Location"]).text.count("It is published.") == 1


def test_two_clicks_at_one_moment_make_one_webhook(transactional_db, browser, settings):
    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    form = Form(browser.get("/admin/sites/shop/webhooks/new/"), "url")
    sent = form.inputs | {"url": "http://127.0.0.1:9/hook", "events": "*"}
    clicks = [signed_in("operator"), signed_in("operator")]
    first, second = at_once(*(lambda each=each: secret_in(each.post(form.action, sent)) for each in clicks))
    assert (second, Webhook.objects.count()) == (first, 1)


def request_with(**values):
    request = RequestFactory().post("/admin/", {"csrfmiddlewaretoken": "one showing"} | values)
    request.user = User(pk=1)
    return request


def test_an_upload_is_a_repeat_only_if_its_bytes_are_the_same(db):
    read = []
    for content in (b"one", b"one", b"two"):
        request = request_with(file=SimpleUploadedFile("rows.csv", content))
        answer_once(request, lambda request=request: HttpResponse(read.append(request.FILES["file"].read())))
    assert read == [b"one", b"two"]


def test_a_refusal_can_be_tried_again(db):
    def refuse():
        raise Invalid.at("", "Not now.")

    with pytest.raises(Invalid):
        answer_once(request_with(), refuse)
    answers = [
        answer_once(request_with(), lambda code=code: HttpResponse(status=code)) for code in (503, 201, 202)
    ]
    assert [each.status_code for each in answers] == [503, 201, 201]


def test_answers_are_forgotten_after_an_hour(db, clock):
    answer_once(request_with(), HttpResponse)
    clock.advance(minutes=61)
    forget_idempotency_keys.call()
    assert not IdempotencyRecord.objects.exists()
