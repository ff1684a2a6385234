"""The one way in which opkit changes a project's files: whole, or not at all."""
