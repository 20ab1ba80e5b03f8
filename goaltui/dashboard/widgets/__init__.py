"""The panes, bars, dialogs and text styles that the features share."""
