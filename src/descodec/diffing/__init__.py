"""Comparing two messages, reporting the changes, and applying them.

`compare` starts a `walk` over two messages, under the `rules`. `elements` pairs the elements of
lists, by way of `align` or `unordered`. The walk gives `changes`, which `report` prints and `patch`
applies.
"""
