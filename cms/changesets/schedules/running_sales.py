"""A set that was proposed before a sale began can be scheduled while it runs: the sale's value is nobody's edit."""

from cms.changesets.payloads import payload_paths
from cms.changesets.proposals.restated_values import running_sale_values
from cms.changesets.proposals.simulation import Simulation
from cms.core.errors import VersionConflict
from cms.core.strict_json import same_json
from cms.entries.diff import value_at
from cms.schema.site_schema import SiteSchema


def conflicts_only_with_running_sales(site: SiteSchema, simulation: Simulation) -> bool:
    problems = [(simulation.operations[index], each) for index, each in simulation.plan.problems.items()]
    if not problems:
        return False
    on_sale = running_sale_values(site, {operation.entry_id or "" for operation, _ in problems})
    for operation, problem in problems:
        state = simulation.batch.states.get(operation.entry_id or "")
        if not (
            isinstance(problem, VersionConflict) and problem.members["fields"] and state and state.was_draft
        ):
            return False
        for path in payload_paths(operation.payload):
            if state.content_type.field_names[path.field] in problem.members["fields"]:
                drafted = value_at(state.was_draft.data, path)
                if not any(same_json(drafted, each) for each in on_sale.get((state.id, path), ())):
                    return False
    return True
