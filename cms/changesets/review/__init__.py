"""A change set's diff, and the decisions that a reviewer makes on it."""
