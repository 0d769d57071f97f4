"""What the tools do: describe pipelines, submit and repeat runs, follow them, and show their outputs."""
