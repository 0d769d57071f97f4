"""What the tools do, by family. agent.py registers them."""
