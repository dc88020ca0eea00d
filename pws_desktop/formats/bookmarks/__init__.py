"""Bookmark import and export."""
