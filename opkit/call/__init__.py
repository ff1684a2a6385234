"""Binding Python arguments to an operator's signature."""
