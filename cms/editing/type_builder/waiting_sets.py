"""The unfinished change sets that saving a revision would put in conflict."""

from cms.changesets.models import UNFINISHED, ChangeOperation, ChangeSet
from cms.changesets.proposals.stored_operations import fits_definition
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.definitions.planning import PlannedRevision
from cms.definitions.rewording import only_rewords
from cms.schema.site_schema import SiteSchema

_NAMED = 20


def change_sets_stopped_by(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> list[ChangeSet]:
    if revised.old is None or only_rewords(revised.old.stored, revised.new.stored):
        return []
    waiting = visible_change_sets(actor, site).filter(status__in=UNFINISHED)
    operations = ChangeOperation.objects.filter(change_set__in=waiting, type_name=revised.new.name)
    after = site.with_types([revised.new])
    stopped = {
        each.change_set_id
        for each in (operations if revised.breaking else operations.filter(op="define")).iterator()
        if each.op == "define" or not fits_definition(after, each)
    }
    return list(waiting.filter(id__in=stopped).order_by("-id")[:_NAMED]) if stopped else []
