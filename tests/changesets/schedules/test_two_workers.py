from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from cms.changesets.models import ChangeSetSchedule
from cms.entries.models import Publication
from tests.api_client import ok
from tests.change_sets import propose, release, update
from tests.servers import wait_until


def test_two_workers_keep_back_to_back_sales_in_order_and_run_each_step_once(start_worker, editor, live_mug):
    workers = [start_worker(wait=False), start_worker(wait=False)]
    tomorrow, hour = timezone.now() + timedelta(days=1), timedelta(hours=1)
    # The later sale is scheduled first, so its job is ahead in the queue.
    second, first = (propose(editor, update(live_mug, price=price)) for price in (5, 10))
    ok(release(editor, second, at=(tomorrow + hour).isoformat(), revert_at=(tomorrow + 2 * hour).isoformat()))
    ok(release(editor, first, at=tomorrow.isoformat(), revert_at=(tomorrow + hour).isoformat()))
    for worker in workers:
        worker.wait_until_ready()

    def fall_due(instant):
        with transaction.atomic():
            now = timezone.now()
            ChangeSetSchedule.objects.filter(publish_at=instant).update(publish_at=now)
            ChangeSetSchedule.objects.filter(revert_at=instant).update(revert_at=now)
            queued = DBTaskResult.objects.filter(run_after=instant)
            ids = list(queued.values_list("id", flat=True))
            queued.update(run_after=now)
        wait_until(lambda: DBTaskResult.objects.successful().filter(id__in=ids).count() == len(ids))
        return len(ids), editor.data(live_mug, view="live")["price"]

    assert [fall_due(tomorrow + step * hour) for step in range(3)] == [(1, 10), (2, 5), (1, 12.5)]
    moves = Publication.objects.exclude(change_set_id=None).order_by("id")
    prices = [ok(editor.get(live_mug, f"/versions/{each.after}"))["data"]["price"] for each in moves]
    assert prices == [10, 12.5, 5, 12.5]
    assert not ChangeSetSchedule.objects.exists()
