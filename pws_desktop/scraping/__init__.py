"""Site descriptions."""
