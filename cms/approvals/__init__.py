"""Making and changing a site's approval rules. The gate to live, in `cms.entries`, enforces them."""
