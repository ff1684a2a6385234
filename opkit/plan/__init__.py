"""A project and a selection become a plan."""
