"""A site's own roles, and its members: their actions, routes and pages. `cms.people` stores and loads them."""
