"""The imported papers: how they are stored, searched and picked out."""
