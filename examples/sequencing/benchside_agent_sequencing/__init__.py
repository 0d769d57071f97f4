"""An agent for the REST service of a sequencing core."""
