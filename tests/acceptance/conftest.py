from io import StringIO

import pytest
from django.core.management import call_command

from tests.admin_client import signed_in
from tests.api_client import Caller


@pytest.fixture
def remit(db):
    """Runs a command in this process, and returns its standard output."""

    def run(*arguments):
        output = StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=StringIO())
        return output.getvalue().strip()

    return run


@pytest.fixture
def hire(remit):
    return lambda name, flags: Caller(remit("credential", "create", name, *flags.split()))


@pytest.fixture
def admin_of(request):
    def sign_in(role):
        request.getfixturevalue(role)
        return signed_in(role)

    return sign_in
