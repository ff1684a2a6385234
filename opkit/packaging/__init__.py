"""Vendor packages: their format, their installer, and what CANN will load."""
