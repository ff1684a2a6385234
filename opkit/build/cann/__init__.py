"""The `cann` toolchain: a plan becomes a binary vendor package through an installed toolkit."""
