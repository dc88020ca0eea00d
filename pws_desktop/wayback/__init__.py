"""Saves Wayback Machine captures of dead links."""
