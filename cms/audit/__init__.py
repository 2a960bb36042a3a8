"""The audit: what is wrong with a site's content as it stands. The admin calls it Content health."""
