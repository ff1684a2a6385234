"""Create, validate, test and package custom operators for Ascend NPUs."""
