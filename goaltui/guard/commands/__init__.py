"""Reads slash commands, flags and the model's tool calls into the engine's actions."""
