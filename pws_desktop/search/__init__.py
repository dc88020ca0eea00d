"""Full-text search and completions."""
