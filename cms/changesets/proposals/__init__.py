"""Opening and editing a change set, and simulating what it would do."""
