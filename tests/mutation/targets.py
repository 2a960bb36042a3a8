"""What is mutated, and which tests may kill it. `FILE::NAME` takes one function or table of a file."""

GROUPS = {
    "policy": [
        "cms/permissions/policy.py",
        "cms/permissions/scope.py",
        "agents/policy/surface.py",
        "cms/permissions/conditions.py",
    ],
    "caps": [
        "agents/calls/sliding_window.py",
        "agents/calls/recording.py",
        "agents/calls/cap_enforcement.py",
        "agents/calls/tripwire.py",
    ],
    "publishing": [
        "agents/autopublish/conditions.py",
        "agents/autopublish/jobs.py",
        "cms/changesets/proposals/actions.py::check_digest",
        "cms/changesets/proposals/check_report.py::get_check_report",
        "cms/changesets/workflow.py",
        "cms/changesets/schedules/carry_over.py",
        "cms/changesets/proposals/later_drafts.py",
        "cms/changesets/schedules/times.py",
        "cms/changesets/publishing.py",
        "cms/changesets/proposals/simulation.py",
        "cms/changesets/review/approvals.py",
        "cms/changesets/review/decisions.py",
        "cms/changesets/jobs.py",
        "cms/changesets/schedule_storage.py",
        "cms/entries/writing/publish_gate.py",
        "cms/entries/writing/publish_checks.py",
        "cms/entries/writing/entry_state.py::EntryState.move_live",
        "cms/entries/writing/link_validation.py",
    ],
    "merging": [
        "cms/core/strict_json.py::merge_patch",
        "cms/core/strict_json.py::same_json",
        "cms/entries/diff.py",
        "cms/entries/writing/batch.py",
        "cms/entries/writing/requested_changes.py",
        "cms/entries/writing/entry_state.py::EntryState.amend",
    ],
}

# What survives the first database's tests meets the second's, which hold its own SQL and the locks.
TESTS = {
    "sqlite": [
        "tests/acceptance",
        "tests/agents/autopublish",
        "tests/agents/calls",
        "tests/agents/credentials",
        "tests/agents/policy",
        "tests/agents/tools",
        "tests/agents/undo",
        "tests/changesets",
        "tests/checks",
        "tests/core/test_strict_json.py",
        "tests/definitions",
        "tests/entries",
        "tests/permissions",
        "tests/schema",
    ],
    "postgresql": ["tests/agents/autopublish", "tests/agents/calls", "tests/changesets/test_locks.py"],
}

# A mutant lives in one process's memory, so a test that starts another would not meet it.
OTHER_PROCESSES = {"start_remit", "run_remit"}
