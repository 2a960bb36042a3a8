"""A proposer's own change sets that call for its attention."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Case, OuterRef, Prefetch, Q, Subquery, When
from django.db.models.functions import Coalesce
from django.utils.text import Truncator

from cms.changesets.models import IN_REVIEW, ChangeSet, ChangeSetStatus, Comment
from cms.changesets.proposer_answers import DROPPED, REVERTED
from cms.changesets.queries import comment_document
from cms.changesets.visibility import own_change_sets
from cms.core.actor import Actor
from cms.schema.site_schema import SiteSchema

_SETS, _COMMENTS, _EXCERPT = 10, 3, 1000
_NEXT_STEPS = {
    ChangeSetStatus.CHANGES_REQUESTED: "Changes were requested. Amend it, and submit it again with a `comment`.",
    ChangeSetStatus.OPEN: "No reviewer has been asked yet. Submit it or withdraw it.",
    ChangeSetStatus.REJECTED: "It was rejected. Do not propose the same again.",
}
_COMMENTED = "A person has commented, and has had no answer."


def change_set_inbox(actor: Actor, sites: Sequence[SiteSchema], news_since: datetime) -> list[dict[str, Any]]:
    """`sites` are the actor's. Those that were sent back come first, each with the newest comments by others."""
    slugs, me = {site.id: site.slug for site in sites}, actor.author.id
    own = own_change_sets(actor).filter(site_id__in=slugs)
    newest = Comment.objects.order_by("-id")
    found = (
        own.alias(last_word=Subquery(newest.filter(change_set_id=OuterRef("id")).values("author_id")[:1]))
        .filter(
            Q(status__in=[ChangeSetStatus.CHANGES_REQUESTED, ChangeSetStatus.OPEN])
            | Q(status=ChangeSetStatus.REJECTED, updated_at__gte=news_since)
            | Q(reverted_at__gte=news_since)
            | (Q(dropped_at__gte=news_since) & ~Q(status=ChangeSetStatus.WITHDRAWN))
            | (Q(status__in=IN_REVIEW, last_word__isnull=False) & ~Q(last_word=me))
        )
        .order_by(
            Case(When(status=ChangeSetStatus.CHANGES_REQUESTED, then=0), default=1),
            Coalesce("reverted_at", "updated_at").desc(),
        )
        .only("site_id", "title", "status", "reverted_at", "dropped_at")
        .prefetch_related(Prefetch("comments", newest.exclude(author_id=me)[:_COMMENTS], to_attr="heard"))
    )
    return [
        {
            "id": each.id,
            "site": slugs[each.site_id],
            "title": each.title,
            "status": each.status,
            "next_step": _next_step(each),
            "comments": [
                comment_document(comment) | {"text": Truncator(comment.text).chars(_EXCERPT)}
                for comment in reversed(each.heard)
            ],
        }
        for each in found[:_SETS]
    ]


def _next_step(change_set: ChangeSet) -> str:
    if change_set.reverted_at:
        return REVERTED
    steps = [_NEXT_STEPS.get(ChangeSetStatus(change_set.status)), DROPPED if change_set.dropped_at else None]
    return " ".join(filter(None, steps)) or _COMMENTED
