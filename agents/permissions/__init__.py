"""How an agent's request is authorized.

`authentication` turns its token into an `Agent`. On REST, `permission_classes` and `filters` then apply the agent's
scope. For MCP and the built-in agent, `tool_calls` does. Last, the action that writes an entry checks the changed
fields, while it holds the entry's lock. All of them ask the one policy, in `cms.permissions`.
"""
