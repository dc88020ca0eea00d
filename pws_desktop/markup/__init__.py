"""HTML, CSS and PDF: decode, extract text, rewrite."""
