"""What the user does with a goal's files from outside the loop, such as a restore."""
