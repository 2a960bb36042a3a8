"""The command `remit credential`. It stands here because it uses several of the folders beside it."""
