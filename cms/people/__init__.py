"""People are Django users. Their role is the group `editor` or `operator`."""
