"""Single operators and small blocks, at the sizes that real models use."""
