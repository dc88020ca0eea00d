"""Browser pane."""
