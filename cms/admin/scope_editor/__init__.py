"""The grid in which a credential's scope and a role's grants are edited."""
