"""Load and call an operator."""
