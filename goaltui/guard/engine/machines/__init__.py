"""A goal's small machines. Each module here is the only one that changes its part of the goal."""
