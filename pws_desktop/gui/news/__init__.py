"""Today and feeds."""
