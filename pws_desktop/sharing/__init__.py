"""Shared domains and suggestions."""
