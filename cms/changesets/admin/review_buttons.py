"""From the review page's buttons to the actions."""

from django.http import QueryDict

from cms.changesets.admin.schedule_notices import check_schedules_were_shown
from cms.changesets.admin.schedule_times import read_time
from cms.changesets.proposals import actions
from cms.changesets.publishing import publish_change_set
from cms.changesets.reverts.actions import revert_change_set
from cms.changesets.review import decisions
from cms.changesets.review.conflicts import resolve_conflict
from cms.changesets.review.end_approvals import approve_end
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.times import parse_aware_datetime
from cms.schema.site_schema import SiteSchema


def handle_button(actor: Actor, site: SiteSchema, change_set_id: str, form: QueryDict) -> tuple[str, str]:
    """Returns the change set to show next, and what to tell the reviewer."""
    on = actor, site, change_set_id
    digest, override = form.get("digest", ""), form.get("override", "").strip() or None
    shown = form.get("findings", "").split()
    move = "drop" if "drop" in form else form.get("do")
    if (schedules := form.get("schedules")) is not None:
        check_schedules_were_shown(*on, schedules, publishing=move == "publish")
    match move:
        case "drop":
            if not (dropped := " ".join(form.getlist("drop")).split()):
                raise Invalid.at("", "Tick at least one row first.")
            actions.edit_change_set(*on, drop=dropped, digest=digest, comment=form.get("why", ""))
            news = "That is dropped from the change set."
        case "keep-edit" | "use-proposal" as choice:
            version = form.get("version", "")
            resolve_conflict(
                *on,
                form.get("operation", ""),
                use_proposal=choice == "use-proposal",
                version=int(version) if version.isdecimal() and len(version) < 10 else 0,
                digest=digest,
            )
            news = (
                "The proposal replaces that edit when you publish."
                if choice == "use-proposal"
                else "That edit is kept."
            )
        case "comment":
            actions.comment_on_change_set(*on, form.get("text", ""))
            news = "Your comment is added."
        case "submit":
            actions.submit_change_set(*on)
            news = "It is submitted for review."
        case "withdraw":
            actions.withdraw_change_set(*on)
            news = "It is withdrawn."
        case "approve":
            decisions.approve_change_set(*on, digest)
            news = "It is approved. Nothing is live until someone publishes it."
        case "approve-end":
            approve_end(*on, parse_aware_datetime(form.get("end_seen", ""), "revert_at"))
            news = "Its end is approved."
        case "request-changes":
            decisions.request_changes(*on, form.get("comment", ""), digest, form.getlist("about"))
            news = "It is back with its proposer."
        case "reject":
            decisions.reject_change_set(*on, form.get("comment", ""), digest)
            news = "It is rejected."
        case "publish":
            publish_change_set(*on, digest=digest, override=override, foreseen=shown)
            news = "It is published."
        case "schedule":
            at, revert_at = read_time(form, "at"), read_time(form, "revert_at")
            if not (at or revert_at):
                raise Invalid.at("", "Give a start, an end or both.")
            # In a form an empty box says "none", which a scheduled set would read as "as it was".
            was = find_change_set(*on)
            if (was.publish_at and not at) or (was.revert_at and not revert_at):
                raise Invalid.at(
                    "",
                    "It already has a schedule. Give its times here, or use “Change times” to remove its end.",
                )
            publish_change_set(
                *on, digest=digest, at=at, revert_at=revert_at, override=override, foreseen=shown
            )
            news = "It is scheduled." if at else "It is live until the end that you set."
        case "unschedule":
            decisions.unschedule_change_set(*on)
            news = "The schedule is cancelled."
        case "revert":
            change_set_id = revert_change_set(*on).id
            news = "This change set takes it back. Nothing changes until you publish it."
        case _:
            raise Invalid.at("", "That is not a move. Press one of the page's buttons.")
    return change_set_id, news
