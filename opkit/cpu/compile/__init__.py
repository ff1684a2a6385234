"""The `cpu` toolchain: operators compiled against opkit's own runtime, for this machine."""
