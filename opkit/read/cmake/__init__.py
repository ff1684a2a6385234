"""A tree's CMake, evaluated as CMake would. No program is run and nothing is written."""
