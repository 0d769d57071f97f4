"""The local reader: turns a message into tool calls with no language model."""
