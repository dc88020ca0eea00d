"""Settings dialogs and menus."""
