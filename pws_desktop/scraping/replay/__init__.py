"""Run a description over HTTP or in a browser."""
