"""The benchmark models: what they are, and how they are exported."""
