"""The PyTorch schemas of operators, and the C++ extension that binds them to the NPU."""
