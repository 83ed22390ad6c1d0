"""Comparing two messages, reporting the changes, and applying them.

`compare` walks two messages, pairing list elements with `elements`, under the `rules`. It gives
`changes`, which `report` prints and `patch` applies.
"""
