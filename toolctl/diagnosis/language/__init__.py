"""Reads English by word lists and patterns. Nothing here knows about runs."""
