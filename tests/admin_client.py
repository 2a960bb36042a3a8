"""Using the admin as someone, without a browser."""

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.form_filling import Form


def signed_in(name):
    client = Client()
    client.force_login(User.objects.get(username=name))
    return client


def queries_for(client, path):
    """Counted on a second visit, when the site's definitions are in memory."""
    client.get(path)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def form_values(response, form_id):
    """What a browser would send for this form, untouched."""
    return Form(response, form_id).inputs
