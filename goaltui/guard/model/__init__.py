"""What is stored and passed around: plain values, with no behaviour beyond reading themselves."""
