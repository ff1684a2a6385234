"""Actions, their cache, their executors and the toolchains."""
