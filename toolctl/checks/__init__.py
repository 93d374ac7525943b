"""Verdicts on a call, as plain functions. Live calls, dry runs, replay and diagnosis share them."""
