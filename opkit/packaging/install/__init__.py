"""Installing and removing a vendor."""
