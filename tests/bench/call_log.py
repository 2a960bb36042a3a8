"""What a calls cap and the call log add to a read, and whether that grows with the log.

    uv run python -m tests.bench.call_log

Set DATABASE_URL to an empty database for PostgreSQL. It fails if a refusal or a denial is slower than a
success, or a read is over 1.2 times slower with a million calls in the log and in the cap's window.
"""

import sys
from datetime import timedelta

from tests.bench.in_process import Shop, analyse, compare, send, within

# isort: split
from django.db import transaction
from django.utils import timezone

from agents.calls.models import Call, Meter, Usage
from agents.calls.sliding_window import to_tick
from cms.core.db.sql import insert_rows, to_db_datetime
from cms.core.ids import new_id

CALLS, AT_A_TIME = 1_000_000, 50_000
CAP = "calls_per_period"


@transaction.atomic
def fill_log(credential):
    start = timezone.now() - timedelta(days=20)
    for first in range(0, CALLS, AT_A_TIME):
        moments = {n: start + timedelta(seconds=n) for n in range(first, first + AT_A_TIME)}
        calls = [
            (new_id(), credential.id, to_db_datetime(at), "get_entry", "succeeded", 1)
            for at in moments.values()
        ]
        insert_rows(Call, ("id", "credential_id", "at", "tool", "outcome", "duration_ms"), calls)
        draws = [(credential.id, CAP, to_tick(at), 1, n + 1) for n, at in moments.items()]
        insert_rows(Usage, ("credential_id", "cap", "tick", "amount", "running_total"), draws)
    Meter.objects.create(credential=credential, cap=CAP, tick=draws[-1][2], running_total=CALLS)


def main():
    shop = Shop(1000)

    def capped(limit):
        return shop.agent({"fields": ["price"]}, caps={CAP: {"limit": limit, "period": "30d"}})

    def read(token, **more):
        return lambda n: send(token, "GET", f"{shop.path}/entries/{shop.ids[n]}", **more)

    person, fresh, (veteran, veterans_token) = read(shop.operator()), capped(10**9)[1], capped(10**9)
    spent = capped(1)[1]
    read(spent)(0)
    empty = compare(
        {
            "person": person,
            "agent": read(fresh),
            "agent, refused": read(spent, expect=429),
            "agent, denied": lambda _: send(fresh, "GET", f"{shop.path}/types/page/entries", expect=403),
        }
    )
    fill_log(veteran)
    analyse()
    # The person is the yardstick, since the log cannot be emptied between turns.
    full = compare({"person": person, "agent, a million calls": read(veterans_token)})
    cost = empty["agent"] / empty["person"]
    print(f"{'agent / person':<36}{cost:8.2f}")
    return [
        within("refused / succeeded", empty["agent, refused"] / empty["agent"], 1),
        within("denied / succeeded", empty["agent, denied"] / empty["agent"], 1),
        within("a million calls / none", full["agent, a million calls"] / full["person"] / cost, 1.2),
    ]


if __name__ == "__main__":
    sys.exit(not all(main()))
