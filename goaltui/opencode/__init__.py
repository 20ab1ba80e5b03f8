"""All that knows OpenCode's files and wire formats."""
