"""The project's files: fingerprints, checkpoints and restores."""
