"""The device compiler. Its binary is the text that it read, so that a test sees what went in.

In a kernel, `#error` fails, `// WAIT <file>` waits for that file, and `// DAMAGE` spoils the binary.
"""

import ctypes
import inspect
import json
import os
import re
import time

from .ascendc_compile_base import JOBS

SOC = {}
TILING = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"
IS_OLD = __name__ == "tbe.tikcpp"
DRIVER_OPTIONS = ("--oom", "--save-temp-files", "--tiling_key", "--op_", "--kernel-template-input")


def get_soc_spec(name):
    return SOC[name]


def compile_op(source, function, op_type, options, channel, settings):
    jobs = os.environ[JOBS]
    assert jobs != "1" if IS_OLD else int(jobs) > 0, "to the older variable, 1 means all cores"
    assert "TILINGKEY_PAR_COMPILE" not in os.environ
    settings = json.loads(settings)
    auto_sync = "--cce-auto-sync=off" not in options and settings.get("auto_sync") is not False
    flags = []
    for option in settings["compile_options"].get(SOC["SHORT_SOC_VERSION"], []):
        assert not option.startswith(DRIVER_OPTIONS), f"unknown argument: '{option}'"
        flags += ["-mllvm", option[7:]] if option.startswith("-mllvm") else [option]
    assert all(flags), "an empty argument"
    words = iter([*options, *flags])
    folders = [word[2:] or next(words) for word in words if word.startswith("-I")]
    text = _expand(source, folders)
    is_plain = "REGISTER_TILING_DEFAULT" in text
    tiling = [] if is_plain else _tiling_fields(op_type)
    return {"source": text, "auto_sync": auto_sync, "flags": flags, "tiling": tiling}


def _tiling_libraries(op_type):
    for frame in () if IS_OLD else inspect.stack():
        own = os.path.join(os.path.dirname(frame.filename), "../customize", TILING)
        if os.path.basename(frame.filename) == f"{op_type}.py" and os.path.exists(own):
            return [own]
    opp = os.environ["ASCEND_OPP_PATH"]
    assert all(os.path.exists(f"{opp}/{name}") for name in ("built-in", "scene.info", "vendors"))
    vendors = os.environ["ASCEND_CUSTOM_OPP_PATH"].split(":")
    if os.path.exists(f"{opp}/vendors/config.ini"):
        with open(f"{opp}/vendors/config.ini", encoding="utf-8") as stream:
            vendors += [
                f"{opp}/vendors/{name.strip()}" for name in stream.readline().split("=")[1].split(",")
            ]
    return [f"{vendor}/{TILING}" for vendor in vendors if os.path.exists(f"{vendor}/{TILING}")]


def _tiling_fields(op_type):
    """Of the class that was registered last."""
    recorded = ""
    for path in _tiling_libraries(op_type):
        library = ctypes.CDLL(path, os.RTLD_NOW)
        assert library.GetRegisteredOpNum()
        library.TbeLoadSoAndSaveToRegistry.restype = ctypes.c_char_p
        recorded = library.TbeLoadSoAndSaveToRegistry().decode()
    classes = re.findall(rf"^Class {op_type}\n((?:Field .*\n)*)", recorded, re.MULTILINE)
    assert classes, f"{op_type} has no tiling class"
    return classes[-1].splitlines()


def _expand(path, folders):
    def include(match):
        if match[1] == "kernel_operator.h":
            return ""
        for folder in (os.path.dirname(path), *folders):
            if os.path.isfile(header := os.path.join(folder, match[1])):
                return _expand(header, folders)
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
