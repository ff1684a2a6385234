"""A tree of files becomes a project."""
