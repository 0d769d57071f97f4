"""All that a model is asked, shown and allowed to say. Each prompt is the Markdown file beside its module."""
