"""The device compiler. Its binary is the text that it read, so that a test sees what went in.

In a kernel, `#error` fails, `// WAIT <file>` waits for that file, and `// DAMAGE` spoils the binary.
"""

import json
import os
import re
import time

SOC = {}


def get_soc_spec(name):
    return SOC[name]


def compile_op(source, common, options):
    settings = json.loads(options)
    flags = settings["compile_options"].get(SOC["SHORT_SOC_VERSION"], [])
    return {"source": _expand(source, common), "auto_sync": settings["auto_sync"], "flags": flags}


def _expand(path, common):
    def include(match):
        if match[1] == "kernel_operator.h":
            return ""
        for folder in (os.path.dirname(path), common):
            if os.path.isfile(f"{folder}/{match[1]}"):
                return _expand(f"{folder}/{match[1]}", common)
        raise SyntaxError(f"{path}:1:1: fatal error: '{match[1]}' file not found")

    with open(path, encoding="utf-8") as stream:
        text = stream.read()
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("#error"):
            raise SyntaxError(f"{path}:{number}:2: error: {line[7:]}")
        deadline = time.monotonic() + 60
        while line.startswith("// WAIT ") and not os.path.exists(line[8:]) and time.monotonic() < deadline:
            time.sleep(0.02)
    return re.sub(r'#include "(.*)"', include, text)
