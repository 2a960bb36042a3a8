from concurrent.futures import ThreadPoolExecutor

import httpx

from cms.entries.models import Version
from tests.api_client import SHOP

WRITERS, ROUNDS = 16, 4


def test_four_workers_under_write_load_answer_every_request(start_server, editor, price_bot):
    entries = [editor.create("product", name=f"Mug {number}") for number in range(WRITERS)]
    server = start_server(workers=4, jobs=True)

    def write(entry):
        url = f"{server.url}/api/v1{SHOP}/entries/{entry['id']}"
        person, agent = ({"Authorization": f"Bearer {caller.token}"} for caller in (editor, price_bot))
        with httpx.Client(timeout=90) as client:
            return [
                response.status_code
                for version in range(1, ROUNDS + 1)
                for response in (
                    client.patch(
                        url, json={"base_version": version, "data": {"price": version}}, headers=agent
                    ),
                    client.post(f"{url}/publish", json={"version": version + 1}, headers=person),
                    client.get(url, headers=agent),
                )
            ]

    with ThreadPoolExecutor(WRITERS) as pool:
        assert {status for statuses in pool.map(write, entries) for status in statuses} == {200}
    assert Version.objects.count() == WRITERS * (ROUNDS + 1)
    assert "locked" not in server.output
