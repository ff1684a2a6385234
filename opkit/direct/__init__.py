"""Direct-launch kernels: one source with a kernel and its launcher becomes a shared library."""
