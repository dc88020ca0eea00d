"""Tokenizer, query parser, embeddings, value parsing."""
