"""What can be said of a vendor or a machine without running an operator."""
