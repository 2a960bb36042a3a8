"""When a change set goes live and is reverted. The jobs that do so are in `cms/changesets/jobs.py`."""
