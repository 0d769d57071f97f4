"""The local graph server, and loading graphs into it."""
