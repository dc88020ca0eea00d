"""Errors, i18n, clock, URL, paths, atomic file writes, credentials. No product rules."""
