"""The simulator: operators compiled for this machine and run on it."""
