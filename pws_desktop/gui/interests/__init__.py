"""Interests, onboarding, explanation."""
