"""DOM tree and element features."""
