"""A credential at work: from its token to an `Actor`, and that actor calling tools."""
