repos:
  - repo: local
    hooks:
      - id: opkit-validate
        name: opkit validate
        entry: opkit validate
        language: system
        files: (^|/)(op_host/config/.+\.(json|ini)|op_host/[^/]+\.(cpp|cc)|op_graph/[^/]+_proto\.h|opkit\.yaml)$
        require_serial: true
