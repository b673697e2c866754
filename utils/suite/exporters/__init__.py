"""Models as each exporter writes them: one script for each exporter."""
