"""The library calls: `opkit.load`, `opkit.jit`, and packaging."""
