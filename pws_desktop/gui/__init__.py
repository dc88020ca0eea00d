"""The Qt user interface. It contains no business logic."""
