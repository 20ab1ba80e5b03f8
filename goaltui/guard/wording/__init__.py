"""Puts goals into words for the user and the model."""
