"""Shell commands as data. Nothing here runs anything."""
