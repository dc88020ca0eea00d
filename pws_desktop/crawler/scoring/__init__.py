"""Frontier strategies and the topic model."""
