"""Watch definitions, scheduling, checks, history."""
