"""Telling people what needs them, in the admin and by mail.

A job reads the event log, so no write waits for a notification or can fail because of one. A feature adds a kind in
its app's `notifications.py`.
"""
