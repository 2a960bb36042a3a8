"""Reaching the database: its backends and their waits, hand-written SQL, and the order of commits."""
