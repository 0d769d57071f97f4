"""Each peer, set up as its own docs show. These run in the peers' environment, without Benchside."""
