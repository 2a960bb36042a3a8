"""A credential and an undo in words, for the command line."""

from collections.abc import Iterator
from typing import Any

from agents.credentials.auto_publish import auto_publish_in_words
from cms.wording import counted, listed

_MOST_KEPT = 50


def credential_in_words(document: dict[str, Any]) -> str:
    caps = [
        f"Cap {name}: {cap['limit']:,}" + (f" in {cap['period']}." if "period" in cap else ".")
        for name, cap in document["caps"].items()
    ]
    live = (
        "Its change sets go live by themselves when every check passes. "
        + auto_publish_in_words(document["auto_publish_operations"], document["auto_publish_unmeasured"])
        if document["auto_publish"]
        else "Nothing that it writes goes live without a person."
    )
    lines = [*document["in_words"], live, *caps]
    if hosts := document["upload_hosts"]:
        lines.append(f"It may upload by address from {listed(hosts)}.")
    if tripwire := document["tripwire"]:
        lines.append(
            f"It is paused after {counted(tripwire['denials'], 'denied call')} in {tripwire['period']}."
        )
    return "\n".join([f"{document['name']} is {document['status']}.", *(f"  {line}" for line in lines)])


def undo_in_words(document: dict[str, Any]) -> Iterator[str]:
    if document["withdrawn"]:
        yield f"Withdrew {counted(len(document['withdrawn']), 'unfinished change set')}."
    for each in document["change_sets"]:
        operations = counted(each["operation_count"], "operation")
        yield f"Change set {each['id']} in {each['site']} takes its work back, in {operations}."
    if document["change_sets"]:
        yield "Nothing changes until a person reviews and publishes that."
    else:
        yield f"Nothing that it did since {document['since']} is left to take back."
    if kept := document["kept"]:
        yield "Kept as it is:"
    for each in kept[:_MOST_KEPT]:
        field = ".".join(filter(None, [each["field"], each.get("locale")]))
        yield f"  {' '.join(filter(None, [each['type'], each['entry'], field]))}: {each['reason']}"
    if len(kept) > _MOST_KEPT:
        yield f"  And {len(kept) - _MOST_KEPT:,} more, which the change set lists."
