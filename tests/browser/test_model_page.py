from tests.agents.gateway.test_diagnosis import able
from tests.model_stub import fails


def test_an_operator_tests_the_model_and_sees_what_it_lacks(open_page, model):
    model.script = [lambda body: fails(400, "No pictures.") if "image/png" in str(body) else able(body)]
    page = open_page("operator")
    page.goto("/admin/spend/")
    page.get_by_role("link", name="Test the model").click()
    page.get_by_role("button", name="Test the model").click()
    assert "Fails" in page.get_by_role("row", name="Pictures").inner_text()
    assert "Works" in page.get_by_role("row", name="Tools").inner_text()
