"""The rules of a goal: its states, loop, gates, safety and store. Knows no wire format and no screen."""
