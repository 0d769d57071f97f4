"""Turns a thread, or chosen results, into documents and reproducible bundles."""
