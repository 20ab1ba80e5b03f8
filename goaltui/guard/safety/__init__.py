"""What an unattended model may write and run. `policy` is the way in."""
