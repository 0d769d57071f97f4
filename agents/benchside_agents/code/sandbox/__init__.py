"""Runs untrusted Python within limits, and checks what comes back."""
