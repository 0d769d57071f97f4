"""Tags each span of a question: a name, a noun, a verb or a small word."""
