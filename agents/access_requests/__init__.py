"""An agent asks for more access. Granting it changes a credential, and so is in `agents.credentials`."""
