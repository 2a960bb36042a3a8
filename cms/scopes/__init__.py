"""Scope documents: between a scope as people write it, by name, and as it is stored, by field id."""
