"""What can start an automation."""

from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils import timezone
from pydantic import AfterValidator, Field, model_validator

from agents.tasks.actions import FINISHED
from cms.core.shapes import Label, Shape
from cms.entries import events
from cms.wording import listed, quoted

EVENT_LABELS = {
    events.CREATED: "When an entry is created",
    events.UPDATED: "When a draft is changed",
    events.PUBLISHED: "When an entry is published",
    events.UNPUBLISHED: "When an entry is unpublished",
    events.UPLOADED: "When a file is uploaded",
    FINISHED: "When a task finishes",
}
_CRON_HELP = "Give the minute, hour, day, month and weekday: `0 6 * * 1` is each Monday at 6:00."


def _validate_event(name: str) -> str:
    if name not in EVENT_LABELS:
        raise ValueError(f"No automation starts on {quoted(name)}. Choose from: {listed(EVENT_LABELS)}.")
    return name


def _validate_cron(line: str) -> str:
    if len(parts := line.split()) != 5:
        raise ValueError(f"A cron line has five parts, and this has {len(parts)}. {_CRON_HELP}")
    try:
        if next(CronSim(line, timezone.now()), None) is None:
            raise ValueError("That time never comes.")
    except CronSimError as error:
        raise ValueError(f"{error}. {_CRON_HELP}") from None
    return " ".join(parts)


class Trigger(Shape):
    event: Annotated[Label, AfterValidator(_validate_event)] | None = Field(
        None, description=f"One of {listed(EVENT_LABELS)}."
    )
    cron: Annotated[Label, AfterValidator(_validate_cron)] | None = Field(
        None, description="Such as `0 6 * * 1`, in the site's time zone."
    )
    button: Label | None = Field(None, description="The button's label.")

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("Give exactly one of `event`, `cron` and `button`.")
        return self


def next_time(cron: str, zone: str, after: datetime) -> datetime:
    """A time of day that the clocks skip comes when they have changed, and one that they repeat comes once."""
    times = (each.astimezone(UTC) for each in CronSim(cron, after.astimezone(ZoneInfo(zone))))
    # Asked within the repeated hour, it first gives the time from the hour before.
    return next(each for each in times if each > after)


def trigger_in_words(trigger: dict[str, str], zone: str) -> str:
    if "cron" in trigger:
        return f"{CronSim(trigger['cron'], timezone.now()).explain()} ({zone.replace('_', ' ')})"
    return EVENT_LABELS[trigger["event"]] if "event" in trigger else f"The button “{trigger['button']}”"


def is_about_entries(trigger: dict[str, str]) -> bool:
    """Whether the trigger brings the entries to work on."""
    return "cron" not in trigger and trigger.get("event") != FINISHED
