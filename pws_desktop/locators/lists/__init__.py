"""List, table and column locators."""
