"""A goal's checkpoints and changed files, and restoring them."""
