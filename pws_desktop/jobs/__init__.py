"""Durable job queue, runner, process pool."""
