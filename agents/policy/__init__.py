"""Which tools an agent can reach, in pure Python."""
