"""A goal's proof, test by test, and the chart of how it got there."""
