"""Every limit on input. Each is several times the largest case in CANN's own operator repositories."""

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_SOURCE_BYTES = 2 * 1024 * 1024
"""A definition, YAML or IR JSON: text that is parsed into a tree."""
MAX_DECLARATION_BYTES = 128 * 1024
"""An operator's key ini."""
MAX_NESTING = 64
MAX_JSON_VALUES = 1_000_000
MAX_YAML_VALUES = 100_000
MAX_CMAKE_BYTES = 192 * 1024
MAX_CMAKE_STEPS = 300_000
"""For a tree's shared files, and for each operator's. A step is a command, or 64 characters of values."""
MAX_CMAKE_DEPTH = 80
"""Blocks, calls and files within each other."""
MAX_FOLDER_DEPTH = 32
MAX_EVALUATOR_STEPS = 500_000
MAX_VECTOR_ITEMS = 65_536
"""Of a container or a string in a definition."""
MAX_CODE_BYTES = 256 * 1024
"""Of a definition after preprocessing, less white space and lists of enumerators. Its headers get as much."""
MAX_PARSE_STEPS = 2_000_000
"""A syntax error counts as many, since the parser's recovery from some takes quadratic time."""
MAX_MACRO_TOKENS = 300_000
MAX_INCLUDES = 4096
"""In a definition with its headers, and in any one source of a package."""
MAX_DOUBTFUL_CONDITIONS = 512
"""Those that depend on a header that was not found."""
MAX_PORTS = 1024
"""Inputs, outputs, attributes or settings of one operator."""
MAX_REACHED_FILES = 20_000
"""That one source includes, at any remove."""
MAX_COMPUTED_NAMES = 256
"""The ways in which the macros of one `#include` may be defined."""
MAX_ROWS = 4096
MAX_ARCHIVE_BYTES = 16 * 1024**3
MAX_ARCHIVE_MEMBERS = 500_000
MAX_INDEX_BYTES = 64 * 1024 * 1024
"""A package's manifest, an ops-info file or a kernel index."""
MAX_INDEX_VALUES = 3_000_000
MAX_COMPRESSION_RATIO = 200
"""How far an archive may expand once it has passed `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 128 * 1024 * 1024
MAX_EXPRESSION_LENGTH = 4000
MAX_PARAMETERS = 256
"""Tensors and attributes of one new operator."""
MAX_NEW_OPERATORS = 500
MAX_SHAPE_ELEMENTS = 2**56
"""Of a call for which only host code runs."""
MAX_TENSOR_BYTES = 8 * 1024**3
"""An output or a workspace of a CPU run, and a random input as float64."""
MAX_SIZE_STEPS = 10_000
"""Sums and comparisons of symbolic sizes in one run of an InferShape."""
