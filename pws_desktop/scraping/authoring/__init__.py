"""Build a description from clicks and recordings."""
