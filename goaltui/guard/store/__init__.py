"""One SQLite file that guards, dashboards and the command line share."""
