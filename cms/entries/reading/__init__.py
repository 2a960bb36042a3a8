"""Reading entries: loading, filtering, listing and serializing them."""
