"""A goal's report."""
