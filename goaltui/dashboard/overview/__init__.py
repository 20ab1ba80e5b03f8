"""The first screen: the list of goals, the detail of one, and the keys that act on it."""
