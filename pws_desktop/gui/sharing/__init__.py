"""Sharing dialogs and suggestions."""
