- id: opkit-validate
  name: opkit validate
  description: Check binary JSON and key ini files against the definitions of the operators that changed.
  entry: opkit validate
  language: python
  files: (^|/)(op_host/config/.+\.(json|ini)|op_host/(.+/)?[^/]+(_binary\.json|_simplified_key\.ini)|op_host/(arch[^/]*/)?[^/]+\.(cpp|cc)|op_graph/[^/]+_proto\.h|opkit\.yaml)$
  exclude: (^|/)tests?/(.+/)?(op_host|op_graph)/
  require_serial: true
