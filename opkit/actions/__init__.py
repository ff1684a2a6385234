"""The graph of actions, its cache and its executors."""
