"""The form that is offered for a request that could not be read."""
