"""What is mutated, and which tests may kill it."""

from typing import NamedTuple


class Group(NamedTuple):
    # `FILE::NAME` takes one function or table of a file.
    code: list[str]
    # What survives the tests on SQLite meets those on PostgreSQL, which hold its own SQL and the locks.
    sqlite: list[str]
    postgresql: tuple[str, ...] = ()


DATABASES = ("sqlite", "postgresql")

GROUPS = {
    "policy": Group(
        code=[
            "cms/permissions/policy.py",
            "cms/permissions/scope.py",
            "cms/permissions/conditions.py",
            "cms/permissions/read_limits.py",
            "cms/permissions/roles.py",
            "cms/permissions/containment.py",
            "agents/policy/surface.py",
        ],
        sqlite=[
            "tests/agents/credentials/test_task_tokens.py",
            "tests/agents/policy",
            "tests/agents/tools/test_reach.py",
            "tests/permissions",
            "tests/roles/test_reviewing.py",
            "tests/roles/test_roles.py",
        ],
    ),
    "confinement": Group(
        code=[
            "agents/tasks/confinement.py",
            "agents/tasks/confined_run.py",
            "agents/tasks/tool_runs.py",
            "agents/tasks/field_runs.py",
            "agents/permissions/task_tokens.py",
            "agents/permissions/agent.py::Agent.with_task_token",
            "agents/permissions/agent.py::Agent.tools",
            "agents/permissions/agent.py::Agent.upload_hosts",
        ],
        sqlite=[
            "tests/agents/automations/test_automations.py::test_ready_made_alt_text_describes_an_uploaded_picture",
            "tests/agents/automations/test_automations.py::test_an_entry_keeps_the_translations_that_are_up_to_date",
            "tests/agents/credentials/test_task_tokens.py",
            "tests/agents/tasks",
        ],
    ),
    "caps": Group(
        code=[
            "agents/calls/sliding_window.py",
            "agents/calls/recording.py",
            "agents/calls/cap_enforcement.py",
            "agents/calls/tripwire.py",
        ],
        sqlite=["tests/acceptance", "tests/agents/calls", "tests/agents/credentials", "tests/agents/tools"],
        postgresql=("tests/agents/calls",),
    ),
    "gate": Group(
        code=[
            "cms/entries/writing/publish_gate.py",
            "cms/entries/writing/approval_gate.py",
            "cms/entries/writing/review_rights.py",
            "cms/changesets/proposals/actions.py::check_digest",
            "cms/changesets/review/approvals.py",
            "cms/changesets/review/rights.py",
            "cms/changesets/review/required_approvals.py",
            "cms/entries/writing/citing_types.py",
            "cms/entries/writing/publish_checks.py",
        ],
        sqlite=[
            "tests/approvals/test_counting.py",
            "tests/approvals/test_gate_parts.py",
            "tests/approvals/test_planned_ends.py",
            "tests/approvals/test_ways_to_live.py",
            "tests/approvals/test_who_decides.py",
            "tests/changesets/review/test_overriding.py",
            "tests/changesets/test_approvals.py",
            "tests/changesets/test_gate.py",
            "tests/checks/test_before_publishing.py",
            "tests/roles/test_reviewing.py",
        ],
    ),
    "publishing": Group(
        code=[
            "agents/autopublish/conditions.py",
            "agents/autopublish/jobs.py",
            "cms/changesets/publishing.py",
            "cms/changesets/review/decisions.py",
            "cms/changesets/workflow.py",
            "cms/changesets/proposals/check_report.py::get_check_report",
            "cms/changesets/proposals/later_drafts.py",
            "cms/changesets/proposals/simulation.py",
            "cms/changesets/schedules/carry_over.py",
            "cms/changesets/review/end_rights.py",
            "cms/changesets/schedules/times.py",
            "cms/changesets/schedule_storage.py",
            "cms/changesets/jobs.py",
            "cms/entries/writing/entry_state.py::EntryState.move_live",
            "cms/entries/writing/link_validation.py",
            "cms/entries/writing/link_findings.py",
            "cms/entries/writing/schema_findings.py",
        ],
        sqlite=[
            "tests/acceptance",
            "tests/agents/autopublish",
            "tests/changesets",
            "tests/checks",
            "tests/entries",
        ],
        postgresql=("tests/agents/autopublish", "tests/changesets/test_locks.py"),
    ),
    "taking-back": Group(
        code=[
            "cms/changesets/reverts/stack.py",
            "cms/changesets/reverts/strikes.py",
            "cms/changesets/reverts/text_merge.py",
            "cms/changesets/reverts/striking.py",
            "cms/changesets/reverts/history.py",
            "cms/changesets/reverts/planning.py",
            "cms/changesets/reverts/entry_operations.py",
            "agents/undo/actions.py",
        ],
        sqlite=[
            "tests/agents/undo",
            "tests/changesets/proposals/test_size_limits.py::test_a_revert_has_no_such_limit",
            "tests/changesets/reverts",
            "tests/changesets/rules/test_taking_back.py",
        ],
    ),
    "merging": Group(
        code=[
            "cms/core/strict_json.py::merge_patch",
            "cms/core/strict_json.py::same_json",
            "cms/entries/diff.py",
            "cms/entries/writing/batch.py",
            "cms/entries/writing/requested_changes.py",
            "cms/entries/writing/entry_state.py::EntryState.amend",
        ],
        sqlite=[
            "tests/acceptance",
            "tests/changesets",
            "tests/core/test_strict_json.py",
            "tests/definitions",
            "tests/entries",
            "tests/schema",
        ],
    ),
}

# A mutant lives in one process's memory, so a test that starts another would not meet it.
OTHER_PROCESSES = {"start_remit", "run_remit"}
