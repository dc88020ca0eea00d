"""Session, thread pools, .ui loader, theme."""
