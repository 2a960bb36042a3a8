"""Reading Markdown and HTML. Only the field kinds call this; everything else asks a kind."""
