"""Descriptors that ship with descodec. This package holds data only."""
