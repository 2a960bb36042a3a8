import logging
from datetime import timedelta

from django.db import OperationalError
from django.utils import timezone

from agents.automations.firing import take_turn
from agents.automations.models import Automation
from cms.jobs import job

logger = logging.getLogger(__name__)


@job(every=timedelta(seconds=10))
def run_automations() -> None:
    enabled = Automation.objects.filter(enabled=True).order_by("id")
    for slug, automation_id, trigger in list(enabled.values_list("site__slug", "id", "trigger")):
        try:
            if "button" not in trigger:
                take_turn(slug, automation_id, timezone.now())
        except OperationalError:
            raise
        except Exception:
            # One automation's fault must not hold up the others.
            logger.exception("The automation %s broke.", automation_id)
