"""The dialogs that start a goal and answer its questions."""
