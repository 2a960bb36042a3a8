from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents.credentials.models import Credential
from tests.api_client import Caller, refusal


def create(*conditions):
    output, flags = StringIO(), [f"--where={each}" for each in conditions]
    grant = ["--site", "shop", "--allow", "product:read,update"]
    call_command("credential", "create", "bot", *grant, *flags, stdout=output, stderr=StringIO())
    return Caller(output.getvalue().strip())


def test_conditions_are_read_as_their_fields_kinds_and_all_must_hold(mug):
    bot = create("product:price__lt=100", "product:sku__in=MUG,CUP")
    bot.update(mug, price=99)
    for data in ({"price": 100}, {"sku": "JUG"}):
        assert refusal(bot.patch(mug, base_version="latest", data=data))["part"] == "entries"


def test_a_list_is_split_as_the_admin_splits_it(shop):
    scope = create('product:sku__in=MUG, CUP, "a,b"').get("/me").json()["scope"]
    assert scope["types"]["product"]["where"] == {"sku__in": ["MUG", "CUP", "a,b"]}


@pytest.mark.parametrize(
    ("conditions", "said"),
    [
        (["sku=MUG"], "TYPE:FIELD=VALUE"),
        (["page:title=Home"], "Nothing is granted on `page`"),
        (["product:sku=MUG", "product:sku=CUP"], "given twice"),
        (["product:colour=red"], "colour"),
    ],
)
def test_a_condition_that_cannot_be_read_makes_no_credential(shop, conditions, said):
    with pytest.raises(CommandError, match=said):
        create(*conditions)
    assert not Credential.objects.exists()
