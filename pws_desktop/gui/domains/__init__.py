"""Sidebar, domain tree, graph, taxonomy."""
