"""The client for OpenCode's background service, over HTTP."""
