"""The rules, by what they look at. `opkit.checks.catalog` lists the modules."""
