"""Ratings, taxonomy, interest profile, ranker."""
