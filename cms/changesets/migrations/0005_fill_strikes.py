"""Works out what the reverts and undos that are already stored struck out."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db import migrations
from django.db.models import Q

# The reasons under `kept`, by how they start.
_OVERWRITTEN, _BUILT_ON, _ONLY_LIVE = "Someone has changed this since.", "Someone has changed this since,", "Live cannot"
_VIEWS = {"draft": ["draft"], "live": ["live"], "both": ["draft", "live"]}


def fill(apps: Any, schema_editor: Any) -> None:
    reversals = apps.get_model("changesets", "ChangeSetReversal").objects
    for event in apps.get_model("core", "Event").objects.filter(name="credential.undone").iterator():
        reversals.filter(change_set_id__in=event.details["change_sets"]).update(
            undoes=event.credential_id, since=datetime.fromisoformat(event.details["since"])
        )
    known = reversals.exclude(reverts=None, undoes=None).exclude(change_set__status__in=["rejected", "withdrawn"])
    strike = apps.get_model("changesets", "Strike")
    for key in list(known.order_by("change_set_id").values_list("pk", flat=True)):
        rows = _strikes(apps, reversals.select_related("change_set").get(pk=key))
        strike.objects.bulk_create([strike(change_set_id=key, **row) for row in rows], batch_size=500)


def _strikes(apps: Any, reversal: Any) -> list[dict[str, Any]]:
    change_set = reversal.change_set
    then = {"entry__site_id": change_set.site_id, "at__lte": change_set.created_at}
    versions = apps.get_model("entries", "Version").objects.filter(**then).order_by("number")
    publications = apps.get_model("entries", "Publication").objects.filter(**then)
    written = published = Q(change_set_id=reversal.reverts_id)
    sets = apps.get_model("changesets", "ChangeSet").objects.filter(id=reversal.reverts_id)
    if not reversal.reverts_id:
        sets = sets.model.objects.filter(
            author_id=reversal.undoes, published_at__range=(reversal.since, change_set.created_at)
        )
        written = Q(author_id=reversal.undoes, at__gte=reversal.since)
        published = Q(change_set_id__in=sets.values("id"))

    operations, kept = defaultdict(list), defaultdict(list)
    for each in change_set.operations.exclude(entry_id=None).iterator():
        views = ["live"] if each.op in ("publish", "unpublish") else _VIEWS[each.payload.get("target", "both")]
        operations[each.entry_id] += [[each.op, view] for view in views]
    for each in reversal.kept:
        kept[each["entry"]].append(each)
    overwritten = {entry for entry, items in kept.items() if any(each["reason"] == _OVERWRITTEN for each in items)}

    field_ids, rows = _field_ids(apps, change_set), []
    # An entry with no operation and no later change was dropped by the reviewer, or could not go back.
    for entry in sorted({*operations, *overwritten}):
        own = list(versions.filter(written, entry_id=entry).values_list("number", flat=True))
        moved = {view for _, view in operations[entry]} if entry not in overwritten else {"draft", "live"}
        spared = [[view, field, ""] for view in _VIEWS["both"] if view not in moved for field in ("", "*")]
        for each in kept[entry]:
            if each["reason"] != _OVERWRITTEN:
                field = "" if each["reason"].startswith(_BUILT_ON) else field_ids.get((each["type"], each["field"]), "")
                views = _VIEWS["live" if each["reason"].startswith(_ONLY_LIVE) else "both"]
                spared += [[view, field, each.get("locale", "") if field else ""] for view in views]
        if 1 in own and any(each["reason"].startswith(_BUILT_ON) for each in kept[entry]):
            theirs = versions.filter(entry_id=entry).exclude(written).exclude(changed=[])
            first = theirs.values_list("number", flat=True).first() or 0
            own = [number for number in own if number > first]
        elif 1 in own:
            spared += [["draft", "*", ""], ["live", "*", ""]]
        rows.append(
            {
                "entry_id": entry,
                "versions": own,
                "publications": [
                    *publications.filter(published, entry_id=entry).values_list("id", flat=True),
                    *sets.filter(operations__entry_id=entry).values_list("id", flat=True).distinct(),
                ],
                "reversals": [reversal.reverts_id] if reversal.reverts_id else [],
                "publication_count": publications.filter(entry_id=entry).count(),
                "spared": spared,
                "operations": operations[entry],
            }
        )
    return rows


def _field_ids(apps: Any, change_set: Any) -> dict[tuple[str, str], str]:
    """By the names that the type and the field had when the set was made."""
    revisions = apps.get_model("schema", "Revision").objects.filter(
        content_type__site_id=change_set.site_id, at__lte=change_set.created_at
    )
    return {
        (definition["name"], field["name"]): field["id"]
        for definition in revisions.order_by("number").values_list("definition", flat=True)
        for field in definition["fields"]
    }


class Migration(migrations.Migration):
    dependencies = [("changesets", "0004_remove_moved_columns"), ("entries", "0002_version_run"), ("schema", "0001_initial")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
