"""Making the change set that reverts another, or that undoes an agent's work."""
