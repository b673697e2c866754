"""The commands of utils/dev. They need only Python 3.8 and its standard library."""
