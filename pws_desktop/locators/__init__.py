"""Self-healing element locators: API, schema, JSON locators."""
