"""People are Django users. A `Membership` gives one a role, in a site or in every site."""
