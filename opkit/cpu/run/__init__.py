"""Calling an operator that was compiled for this machine."""
