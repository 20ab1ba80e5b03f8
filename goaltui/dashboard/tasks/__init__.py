"""A goal's task list."""
