"""The guard's side of the bridge plugin: its hooks, its events and the calls back into OpenCode."""
