"""Picker, recorder, site library."""
