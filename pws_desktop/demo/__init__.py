"""Sample sites for the tour and the tests."""
