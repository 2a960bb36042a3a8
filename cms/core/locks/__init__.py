"""Keeping writers out of each other's way: named locks, snapshots, private copies and deferred writes."""
