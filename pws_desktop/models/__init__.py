"""Frozen dataclasses and enums only."""
