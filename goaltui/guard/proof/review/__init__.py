"""What a reviewer is told about a claim."""
