"""Facts about CANN, and the immutable records that every other layer uses."""
