"""Numeric algorithms that interests, archive and discovery share."""
