"""Data that is worked out from entries, and can always be worked out again: the indexes.

`base.py` has the interface that each implements. The rest of Remit calls `registry.py`, and names none of them.
"""
