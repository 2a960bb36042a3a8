"""Every tool. A write tool also needs its line in `agents.policy.surface` before any agent can reach it."""

from agents.tools import (
    assets,
    change_sets,
    definitions,
    describe_access,
    incidents,
    read_entries,
    request_access,
    summaries,
    write_entries,
)

_TOOLS = (
    describe_access.describe_access,
    definitions.get_schema,
    read_entries.list_entries,
    summaries.summarize_entries,
    summaries.audit_entries,
    read_entries.get_entry,
    read_entries.get_history,
    read_entries.where_used,
    change_sets.get_change_sets,
    write_entries.create_entry,
    write_entries.update_entry,
    write_entries.delete_entry,
    write_entries.restore_entry,
    definitions.define_type,
    change_sets.propose_changes,
    change_sets.withdraw_change_set,
    change_sets.comment_on_change_set,
    assets.upload_asset,
    incidents.report_incident,
    request_access.request_access,
)
REGISTRY = {tool.name: tool for tool in _TOOLS}
