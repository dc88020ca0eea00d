"""Single-value locators."""
