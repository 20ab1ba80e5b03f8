"""Commits and merges, each after a preview."""
