"""Boards and the watch editor."""
