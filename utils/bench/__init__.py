"""Times compiled models beside other runtimes."""
