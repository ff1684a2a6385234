"""A project becomes diagnostics and fixes."""
