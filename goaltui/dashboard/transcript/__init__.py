"""The live transcript of a goal's session, its subagents and its reviewers."""
