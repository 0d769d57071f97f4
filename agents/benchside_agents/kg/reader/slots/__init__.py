"""Groups tags into slots and verbs, and gives each operator to the one that it governs."""
