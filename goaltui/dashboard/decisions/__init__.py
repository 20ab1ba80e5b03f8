"""The decision log, as a pane and as a screen."""
