"""Judges a claim of completion by what the guard saw."""
