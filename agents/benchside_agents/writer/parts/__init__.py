"""The parts of a document: answers, figures and tables, methods and references."""
