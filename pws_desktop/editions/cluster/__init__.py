"""Rendering on Dask."""
