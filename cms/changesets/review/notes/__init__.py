"""The notes under Look here first: what a reviewer could miss in a large change. They block nothing."""
