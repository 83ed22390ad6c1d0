"""Per-type plans, and conversion between wire bytes, Python values, JSON and text."""
