"""Build and deliver the daily edition."""
