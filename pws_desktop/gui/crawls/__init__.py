"""Crawl dialog and panel."""
