"""What is mutated, and which tests may kill it. `FILE::NAME` takes one function or table of a file."""

GROUPS = {
    "policy": [
        "cms/permissions/policy.py",
        "cms/permissions/scope.py",
        "agents/policy/surface.py",
        "cms/permissions/conditions.py",
    ],
    "caps": [
        "agents/calls/meters.py",
        "agents/calls/running.py",
        "agents/calls/spending.py",
        "agents/calls/tripwire.py",
    ],
    "publishing": [
        "agents/autopublish/conditions.py",
        "agents/autopublish/jobs.py",
        "cms/changesets/actions.py::check_digest",
        "cms/changesets/checking.py::check_report",
        "cms/changesets/life_cycle.py",
        "cms/changesets/overriding.py",
        "cms/changesets/publishing.py",
        "cms/changesets/rehearsal.py",
        "cms/changesets/review/approvals.py",
        "cms/changesets/reviewing.py",
        "cms/changesets/schedules/jobs.py",
        "cms/changesets/schedules/storage.py",
        "cms/entries/writing/gate.py",
        "cms/entries/writing/going_live.py",
        "cms/entries/writing/state.py::EntryState.move_live",
        "cms/entries/writing/targets.py",
    ],
    "merging": [
        "cms/core/strict_json.py::merge_patch",
        "cms/core/strict_json.py::same_json",
        "cms/entries/change.py",
        "cms/entries/writing/batch.py",
        "cms/entries/writing/proposal.py",
        "cms/entries/writing/state.py::EntryState.amend",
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
        "tests/schema",
    ],
    "postgresql": ["tests/agents/autopublish", "tests/agents/calls", "tests/changesets/test_locks.py"],
}

# A mutant lives in one process's memory, so a test that starts another would not meet it.
OTHER_PROCESSES = {"start_remit", "run_remit"}
