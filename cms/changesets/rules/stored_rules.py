"""What a change set remembers of a rule, in `ChangeSet.rules`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from cms.changesets.rules.rule import EMPTY_SOURCE, NO_TEXT, UNCHANGED, Rule
from cms.changesets.rules.sentences import RuleSentence
from cms.core.actor import Actor
from cms.entries.diff import FieldPath
from cms.entries.readable import get_read_limit
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import counted

_SKIPPED_WORDS = {
    EMPTY_SOURCE: "the field that a formula starts from is empty",
    NO_TEXT: "the text does not occur",
    UNCHANGED: "nothing would change",
}


@dataclass(frozen=True)
class StoredRule:
    type: str
    sentence: str
    # By type, the ids of the fields that the sentence names.
    fields: dict[str, list[str]]
    # For each formula, the field id and locale that it writes, and then those that it starts from.
    formulas: list[list[str]]
    author_id: str
    changed: int
    # How many entries were skipped, by reason.
    skipped: dict[str, int]

    @classmethod
    def of(cls, rule: Rule, changed: int, skipped: Counter[str]) -> "StoredRule":
        sentence = RuleSentence(rule)
        return cls(
            rule.content_type.name,
            sentence.text,
            {name: sorted(ids) for name, ids in sentence.fields.items()},
            [[*each.target.key, *each.source.key] for each in rule.formulas],
            rule.actor.author.id,
            changed,
            dict(skipped),
        )

    @property
    def sources(self) -> dict[FieldPath, FieldPath]:
        """By the value that a formula writes."""
        return {FieldPath(*each[:2]): FieldPath(*each[2:]) for each in self.formulas}

    @property
    def skipped_count(self) -> int:
        return sum(self.skipped.values())

    @property
    def matched(self) -> int:
        return self.changed + self.skipped_count

    @property
    def skipped_words(self) -> str:
        return " ".join(
            f"{counted(count, 'entry is', 'entries are')} skipped: {_SKIPPED_WORDS[reason]}."
            for reason, count in self.skipped.items()
        )

    def is_readable_by(self, actor: Actor, site: SiteSchema) -> bool:
        """Its words name fields, and its counts tell of every entry that its author could read."""
        for name, field_ids in self.fields.items():
            content_type = site.types.get(name)
            if content_type is None or not actor.can(Action.READ, content_type.resource):
                return False
            readable = actor.readable_fields(content_type)
            if readable is not None and not readable.issuperset(field_ids):
                return False
            if actor.author.id != self.author_id and get_read_limit(actor, content_type):
                return False
        return True

    def document(self) -> dict[str, Any]:
        return {
            "sentence": self.sentence,
            "matched": self.matched,
            "changed": self.changed,
            "skipped": self.skipped_count,
            "skipped_because": self.skipped,
        }
