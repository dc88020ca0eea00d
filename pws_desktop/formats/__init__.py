"""External file formats (sitemaps at the top)."""
