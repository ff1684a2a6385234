"""One formula becomes a kernel's vector instructions and its NumPy reference."""
