"""Runs shell commands, bounded in time and output."""
