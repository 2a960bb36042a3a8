"""What a person does at the sign-in pages."""

import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

PASSWORD = "a long enough password"
NEW_PASSWORD = {"password": "another long one", "again": "another long one"}
CODE_PAGE, TWO_STEP = "/admin/login/code/", "/admin/account/two-step/"


def sign_in(name, password=PASSWORD, **more):
    client = Client()
    return client, client.post("/admin/login/", {"username": name, "password": password, **more})


def who_is_in(client):
    response = client.get("/admin/account/")
    return response.context["user"].username if response.status_code == 200 else None


def app_code(key, steps=0):
    """As an authenticator app works it out, so many half minutes from now."""
    secret = base64.b32decode(key.replace(" ", ""))
    return TOTP(secret, 6, SHA1(), 30).generate(time.time() + 30 * steps).decode()


def set_up_second_factor(client):
    """Gives the key and the recovery codes. It uses up the present code."""
    key = client.get(TWO_STEP).context["key"]
    return key, client.post(TWO_STEP, {"code": app_code(key), "current": PASSWORD}).context["codes"].split()


def link_in(message):
    return re.search(r"http\S+token=\w+", message.get_content())[0]
