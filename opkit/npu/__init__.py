"""Calls on an NPU. CANN is loaded through ctypes at the first call."""
