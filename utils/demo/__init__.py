"""The demo: a small trained model, the script that made it, and its showing."""
