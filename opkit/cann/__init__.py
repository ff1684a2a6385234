"""Finding a CANN toolkit, and the `cann` and `source` toolchains."""
