"""The shells and subagents in flight."""
