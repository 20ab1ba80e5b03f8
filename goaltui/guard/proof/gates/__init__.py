"""The gates that a claim passes before review."""
