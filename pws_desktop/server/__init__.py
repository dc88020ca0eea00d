"""Flask app for phones."""
