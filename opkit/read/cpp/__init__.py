"""A small evaluator of C++: enough to run the constructor of a class, with no compiler."""
