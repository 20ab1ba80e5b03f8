"""PowerShell's commands, rewritten as the sh commands that do the same, so that one policy judges both."""
