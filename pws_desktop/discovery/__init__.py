"""Seed and derive domains from search engines."""
