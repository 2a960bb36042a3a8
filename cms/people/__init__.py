"""People are Django users. A `Member` gives one a role, in a site or in every site."""
