"""WARC reader and writer."""
