"""Looks for crashes and wrong results with random models and damaged files."""
