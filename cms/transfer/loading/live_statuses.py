"""Asking what a status means when Remit cannot read it, and remembering the answer."""

from collections.abc import Collection, Mapping

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.transfer.models import ImportedType
from cms.transfer.reading.source import Options
from cms.transfer.reading.statuses import comparable_status
from cms.wording import listed, quoted

_ANY = "*"


def settle_statuses(
    actor: Actor, site: SiteSchema, unreadable: Mapping[str, Mapping[str, str]], options: Options
) -> set[tuple[str, str]]:
    """The types and statuses that mean live. `unreadable` has each type's statuses, with where each first came."""
    named = {comparable_status(each) for each in options.live_statuses}
    live: set[tuple[str, str]] = set()
    open_statuses: dict[str, str] = {}
    for type_name, places in unreadable.items():
        remembered, _ = ImportedType.objects.get_or_create(
            content_type_id=site.types[type_name].id, defaults={"fields": {}}
        )
        answers = remembered.statuses
        if named:
            # The answer also decides what the next person's import puts live.
            actor.check(Action.PUBLISH, site.types[type_name].resource)
            # To name the statuses that are live is to say that the file's others are not.
            others = {} if answers.get(_ANY) else dict.fromkeys(map(comparable_status, places), False)
            answers = ({} if _ANY in named else others | answers) | dict.fromkeys(named, True)
            remembered.statuses = answers
            remembered.save(update_fields=["statuses"])
        for status, where in places.items():
            answer = answers.get(comparable_status(status), answers.get(_ANY))
            if answer is None:
                open_statuses.setdefault(status, where)
            elif answer:
                live.add((type_name, status))
    if open_statuses and options.publish:
        raise Invalid.at(next(iter(open_statuses.values())), _question(open_statuses))
    return live


def _question(statuses: Collection[str]) -> str:
    return (
        f"Remit cannot tell whether these statuses mean live: {listed(statuses)}. Pass --live-status for each "
        f"that does, and the others stay drafts. {quoted(_ANY)} stands for all of them, and `none` for none."
    )
