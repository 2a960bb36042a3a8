"""Where editors work: the admin's pages for entries and types."""
