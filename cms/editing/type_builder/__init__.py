"""The type builder: a form that reads and writes a definition document."""
