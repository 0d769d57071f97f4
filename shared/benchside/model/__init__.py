"""The client for OpenAI and compatible endpoints."""
