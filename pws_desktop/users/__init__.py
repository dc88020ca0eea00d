"""Users, settings, user location."""
