"""The check `llm_judge`, in which a language model reads each change against a rubric."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import orjson
from pydantic import Field

from agents.gateway.config import ModelUnavailable, configured_model
from cms.changesets.proposals.simulation import PROPOSERS, REVIEWER
from cms.checks import CannotTell, CheckKind, Flag, Subject
from cms.core.actor import Actor, Author
from cms.core.errors import CapExceeded
from cms.core.shapes import Shape, Storable
from cms.people.held_roles import current_person

# An unchanged field is shown as context if it is this short.
_CONTEXT_BYTES = 500


class LlmJudge(CheckKind):
    name = "llm_judge"
    about = "A model reads each change against your rubric."
    slow = True

    class Settings(Shape):
        rubric: Annotated[str, Storable] = Field(
            max_length=20_000, pattern=r"\S", description="What a good change is, in your own words."
        )

    def narrow(self, subjects: Sequence[Subject]) -> Sequence[Subject]:
        """Keeps the changed fields. Context is limited to what the proposer may read, since it is shown the verdict."""
        proposer = _actor_for(self.context.author)
        narrowed = []
        for subject in subjects:
            readable = subject.content_type.seen_by(proposer)
            data = subject.after or subject.before or {}
            context = (
                key
                for key in data
                if key in readable.by_id and len(orjson.dumps(data[key])) <= _CONTEXT_BYTES
            )
            shown = frozenset((*context, *(change.field.id for change in subject.changes())))
            narrowed.append(subject.only(subject.content_type.only(shown)))
        return narrowed

    def review(self, subjects: Sequence[Subject]) -> Iterator[Flag]:
        author = self.context.author
        try:
            config = configured_model()
            from agents.gateway.gateway import Gateway
            from agents.judge.model_request import ask_judge

            payer = author.id if author.is_agent else None
            with Gateway(config, payer, purpose="judge", change_set_id=self.context.change_set) as gateway:
                yield from ask_judge(gateway, self.settings.rubric, self.context.site, subjects)
        except ModelUnavailable as trouble:
            raise CannotTell(trouble.detail, retryable=trouble.retryable) from None
        except CapExceeded as refusal:
            raise CannotTell(refusal.detail, retryable=refusal.members["retry_after"] is not None) from None


def _actor_for(author: Author) -> Actor:
    """Without any task token's scope, or an agent could choose what its judge is shown."""
    if standing := PROPOSERS.get(author.kind):
        return standing(author)[0]
    return (current_person(author) if author.kind == "person" else None) or REVIEWER
