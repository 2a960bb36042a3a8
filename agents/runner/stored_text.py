"""What these tables hold, for erasure."""

from collections.abc import Sequence

from django.db.models import Q

from agents.credentials.models import Credential
from agents.runner.models import Line
from cms.core.ids import ids_in
from cms.core.stored_text import StoredText, declare_stored_text
from cms.permissions.scope import Scope


def runs_naming(entry_ids: Sequence[str]) -> set[str]:
    wanted, lines = set(entry_ids), Line.objects.values_list("run", "arguments", "text").iterator()
    return {run for run, arguments, text in lines if wanted.intersection(ids_in(f"{arguments} {text}"))}


def _runs_only_in(slug: str) -> Q:
    scopes = Credential.objects.values_list("id", "scope")
    return Q(credential__in=[key for key, scope in scopes if list(Scope.load(scope).sites) == [slug]])


declare_stored_text(
    StoredText(
        "runner.Run",
        "Agents' runs",
        erased=["task", "ending"],
        free=["model", "status", "change_sets"],
        quoting=lambda ids: Q(id__in_list=runs_naming(ids)),
        removed_with_site=_runs_only_in,
    ),
    StoredText(
        "runner.Line",
        "Transcripts",
        erased=["tool", "arguments", "text"],
        free=["problem"],
        quoting=lambda ids: Q(run__id__in_list=runs_naming(ids)),
    ),
)
