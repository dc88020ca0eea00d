"""Alert panel, notifier, tray, delivery settings."""
