"""Installing goaltui into OpenCode, and checking that a guard runs."""
