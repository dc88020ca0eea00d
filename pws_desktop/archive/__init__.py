"""Save, store, refresh, deduplicate, evict and render pages."""
