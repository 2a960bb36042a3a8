"""A rule is a filter and a few formulas. When it is added to a change set, it becomes ordinary updates."""
