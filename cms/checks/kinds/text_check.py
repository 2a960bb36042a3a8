"""What the checks of text share: a cited fact is part of the text that cites it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cms.checks.kinds.base import FieldCheck, Flag
from cms.checks.subjects import FieldChange, Subject
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.values import leaves_of, parts_by_locale

# An entry's id and a field's.
Fact = tuple[str, str]


class TextCheck(FieldCheck):
    """Where it is limited to some types or fields, it also reads the facts that those cite."""

    follows_facts = True

    def review(self, subjects: Sequence[Subject]) -> Iterable[Flag]:
        changed_facts: dict[Fact, list[FieldChange]] = defaultdict(list)
        citing: dict[Fact, list[tuple[str, FieldChange]]] = defaultdict(list)
        for subject in subjects:
            for change in subject.changes():
                if self._reads(subject.content_type, change.field):
                    yield from (Flag(each, subject.entry, change.field.id) for each in self.inspect(change))
                    for fact in sorted(
                        _cited(change.field, change.after) - _cited(change.field, change.before)
                    ):
                        citing[fact].append((subject.entry, change))
                elif subject.content_type.entity and change.field.is_fact:
                    changed_facts[subject.entry, change.field.id].append(change)
        for fact in sorted(changed_facts.keys() & self._cited_live(changed_facts)):
            yield from (Flag(each, *fact) for change in changed_facts[fact] for each in self.inspect(change))
        yield from self._review_new_citations(subjects, citing)

    def _reads(self, content_type: Definition, field: Field) -> bool:
        return self.context.names_type(content_type.name) and self.covers(field)

    def _cited_live(self, facts: Iterable[Fact]) -> set[Fact]:
        """Those that a live text cites, in a field that this check reads."""
        # Kinds are imported before the models are ready.
        from cms.entries.models import LIVE, Link

        if not (entries := {entry for entry, _ in facts}):
            return set()
        links = Link.objects.filter(view=LIVE, target__id__in_list=entries).exclude(target_field="")
        rows = links.values_list("content_type", "field", "target", "target_field").distinct()
        types = self.context.site.types_by_id
        return {
            (entry, fact)
            for type_id, field, entry, fact in rows
            if field in types[type_id].by_id and self._reads(types[type_id], types[type_id].by_id[field])
        }

    def _review_new_citations(
        self, subjects: Sequence[Subject], citing: dict[Fact, list[tuple[str, FieldChange]]]
    ) -> Iterator[Flag]:
        from cms.entries.models import LIVE
        from cms.entries.reading.snapshots import load_snapshots

        reader = self.context.reader
        live = load_snapshots(reader, self.context.site, {entry for entry, _ in citing}, LIVE)
        sources = {key: (each.content_type.seen_by(reader), each.data) for key, each in live.items()}
        sources |= {each.entry: (each.content_type, each.after or {}) for each in subjects}
        for (entry, field_id), texts in citing.items():
            if entry not in sources or (field := sources[entry][0].by_id.get(field_id)) is None:
                continue
            fact = f"{sources[entry][0].name}.{field.name}"
            for locale, part in parts_by_locale(field, sources[entry][1].get(field_id)):
                for said in self.inspect(FieldChange(field, locale, None, part)):
                    for text, change in texts:
                        yield Flag(f"{change.place} cites a fact. {said}", text, change.field.id, entry, fact)


def _cited(field: Field, part: Any) -> set[Fact]:
    texts = ((leaf, item) for leaf, item in leaves_of(field, part) if leaf.kind.is_prose)
    return {
        (each.entry, each.field) for leaf, item in texts for each in leaf.kind.mentions(item) if each.field
    }
