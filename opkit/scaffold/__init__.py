"""A signature becomes files."""
