"""Statistical tests and charts. Their numbers come through the compute port."""
