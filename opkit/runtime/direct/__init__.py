"""Direct-launch kernels, compiled on demand and called with NumPy arrays."""
