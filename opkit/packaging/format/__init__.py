"""The vendor tree, its indexes and its archives."""
