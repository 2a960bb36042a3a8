import pytest

from tests.api_client import SHOP, Caller, ok


@pytest.fixture
def deliver(operator):
    """Sets what the shop delivers."""
    return lambda **types: ok(operator.patch(SHOP, delivery=types))


@pytest.fixture
def visitor(deliver):
    fields = ["name", "sku", "price", "category", "description"]
    deliver(product={"public": True, "fields": fields}, page={"public": True}, category={})
    return Caller()


@pytest.fixture
def storefront(operator, visitor):
    made = ok(operator.post(f"{SHOP}/delivery-tokens", name="storefront"), 201)
    return Caller(made["token"], credential=made)
