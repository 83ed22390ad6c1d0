"""Comparing two messages, reporting the changes, and applying them."""
