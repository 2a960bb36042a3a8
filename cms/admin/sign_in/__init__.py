"""The pages for people who are not signed in. They are imported on first use, to keep workers small."""
