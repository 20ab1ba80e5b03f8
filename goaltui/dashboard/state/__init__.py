"""What the dashboard knows, from the store and from OpenCode."""
