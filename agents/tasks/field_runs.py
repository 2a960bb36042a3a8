"""A run with `fields`: one request without tools, whose answer must fit those fields."""

from collections.abc import Container, Sequence
from typing import Any

from pydantic_ai.messages import BinaryContent, ModelRequest, SystemPromptPart, UserPromptPart

from agents.gateway.gateway import Gateway
from agents.tasks import prompts
from agents.tasks.confined_run import ConfinedRun
from agents.tasks.missing_fields import entry_needs_filling
from agents.tasks.models import TaskStatus
from agents.tasks.planning import FieldToFill, check_fields
from cms.core.errors import Denied, Invalid, Problem
from cms.entries.diff import FieldPath, value_at
from cms.entries.reading.snapshots import Snapshot
from cms.media.files import asset_picture
from cms.permissions.resources import Action
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


def fill_fields(run: ConfinedRun, gateway: Gateway) -> None:
    agent, site, entry, task = run.agent, run.site, run.entry, run.task
    assert entry is not None
    content_type = entry.content_type
    fields = check_fields(agent, site, content_type, task.fields)
    if task.only_missing:
        fields = [each for each in fields if entry_needs_filling(site, entry, each.field, each.locale)]
        if not fields:
            run.end(TaskStatus.FINISHED, "Nothing was missing or out of date.")
            return
    # Before any money is spent on an entry that it could not change.
    versions = [content_type.comparable(entry.data)]
    agent.check(Action.UPDATE, content_type.resource._replace(entry=entry.id, versions=versions))
    text = prompts.user_message(
        task.instruction,
        entry=prompts.entry_text(agent, site, entry),
        context=prompts.context_text(agent, site, run.referred, task.may_read),
        review=run.review,
        keys=[each.name for each in fields],
    )
    run.note(0, text)
    picture = _picture(run, entry)
    question = ModelRequest(
        [SystemPromptPart(prompts.FIELDS_PROMPT), UserPromptPart([picture, text] if picture else text)]
    )
    answer = gateway.request_json([question], prompts.answer_schema(fields))
    run.note(1, prompts.as_json(answer))
    may_stay_empty = {each.name for each in fields if _lacks_original(site, entry, each)}
    if not (data := _as_data(answer, fields, may_stay_empty)):
        run.end(TaskStatus.FINISHED, "There was nothing to translate.")
        return
    update = {"op": "update", "entry": entry.id, "base_version": entry.version, "mode": "set", "data": data}
    agent = run.admit()
    try:
        with agent.call("propose_changes"):
            agent.check_tool("propose_changes")
            run.propose(agent, [update], TaskStatus.FINISHED, "")
    except Invalid as invalid:
        causes = (str(each).removeprefix("operations.0.data.") for each in invalid.field_errors[:5])
        raise Problem(f"The model's answer was refused. {' '.join(causes)}") from None
    except Denied:
        run.row.denied = True
        raise


def _picture(run: ConfinedRun, entry: Snapshot) -> BinaryContent | None:
    """Any other file is described from its name and fields."""
    mime = entry.content_type.by_name["mime"] if entry.content_type.name == ASSET_TYPE else None
    if mime is None or not entry.data.get(mime.id, "").startswith("image/"):
        return None
    content, media_type = asset_picture(run.agent, run.site, entry)
    return BinaryContent(content, media_type=media_type)


def _lacks_original(site: SiteSchema, entry: Snapshot, asked: FieldToFill) -> bool:
    is_translation = asked.locale not in ("", site.default_locale)
    return is_translation and not value_at(entry.data, FieldPath(asked.field.id, site.default_locale))


def _as_data(answer: Any, fields: Sequence[FieldToFill], may_stay_empty: Container[str]) -> dict[str, Any]:
    """The gateway has held the answer to its schema, so it has exactly the fields' keys."""
    data: dict[str, Any] = {}
    for name, field, locale in fields:
        value = answer[name]
        is_blank = value is None or (isinstance(value, str) and not value.strip())
        if name in may_stay_empty and (is_blank or value == []):
            continue
        if is_blank:
            raise Problem(f"The model left {quoted(name)} empty.")
        data[field.name] = data.get(field.name, {}) | {locale: value} if locale else value
    return data
