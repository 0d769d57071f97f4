"""The pieces that an agent is written with. Import them from `benchside`."""
