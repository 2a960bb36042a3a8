"""Reading Markdown and HTML. Ask a field's kind to read its text. Delivery then adds to the cleaned HTML."""
