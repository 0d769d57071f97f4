"""The Atlas agent: lists, describes, filters, counts and groups curated tables."""
