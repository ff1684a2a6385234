version: 1
vendor: samples
compute_units: [ascend910b]
module_extensions: [extensions]
