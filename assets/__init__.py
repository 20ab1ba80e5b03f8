"""What `goaltui install` puts into OpenCode: the bridge, agents and commands."""
