version: {{ cookiecutter.version }}
# The folder under CANN's vendors/ that packages install into.
vendor: customize
# What `opkit new` and `opkit package` take when no --compute-unit is given.
compute_units: [{{ cookiecutter.compute_units|join(", ") }}]
