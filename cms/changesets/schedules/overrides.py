"""An override given when scheduling passes the findings of that moment, and none that come up later."""

from collections.abc import Collection, Iterable

from cms.core.errors import ChecksFailed
from cms.entries.writing.publish_checks import FINDINGS_IN_PROBLEM, Finding
from cms.wording import counted, quoted


def fingerprint_findings(findings: Iterable[Finding]) -> list[str]:
    return sorted({each.id for each in findings})


def check_no_new_findings(findings: Iterable[Finding], fingerprints: Collection[str]) -> None:
    foreseen = set(fingerprints)
    if new := [each for each in findings if each.id not in foreseen]:
        raise ChecksFailed(
            f"Nothing was published, because of {counted(len(new), 'finding')} that came up after it was "
            f"scheduled. {quoted(new[0].check)}: {new[0].message} Review it again.",
            findings=[each.document() for each in new[:FINDINGS_IN_PROBLEM]],
        )
