"""Focused crawler."""
