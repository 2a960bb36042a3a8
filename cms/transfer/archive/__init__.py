"""Exports a whole site as a zip, and restores it. Only here is history copied, and not written by actions."""
