"""Editing many entries at once: a rule, made with a form."""
