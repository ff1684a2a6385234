"""bisheng, as its manual describes it. Kernels become host functions that the test runtime queues."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
VERSION = "bisheng 15.0.5"
ARCHITECTURES = ("dav-2002", "dav-2201", "dav-3510")
QUALIFIERS = ("__cube__", "__vector__", "__mix__(1,2)", "__mix__(1,1)", "__mix__(1,0)", "__mix__(0,1)")
FOR_GCC = r"-(shared|fPIC|c|g|MD|O[023]|std=c\+\+(17|20)|[DILl].+|Wl,.+)"
OWN = r"--(npu-arch=.*|cce-enable-sanitizer|cce-auto-sync)"
DEFAULT_LIBRARIES = ("-lascendcl", "-lmmpa")


def refuse(message):
    sys.exit(f"bisheng: error: {message}")


def parse(arguments):
    """Options, values by option, and each input with the language in force at its place."""
    options, values, inputs = [], {"-x": ""}, []
    words = iter(arguments)
    for word in words:
        if word in ("-x", "-o", "-include", "-MF"):
            values[word] = next(words)
        elif re.fullmatch(f"{FOR_GCC}|{OWN}", word, re.DOTALL):
            options.append(word)
        elif word.startswith("-"):
            refuse(f"unknown argument: '{word}'")
        else:
            inputs.append((word, values["-x"] or Path(word).suffix[1:]))
    return options, values, inputs


def check_device_options(options):
    if not any(f"--npu-arch={name}" in options for name in ARCHITECTURES):
        refuse("--npu-arch is missing or unknown")
    if "--cce-enable-sanitizer" in options and ("-g" not in options or not {"-O2", "-O3"} & {*options}):
        refuse("the sanitizer needs -g and excludes -O0")
    if "-shared" in options and "-fPIC" not in options:
        refuse("a shared library needs -fPIC")
    for option in options:
        if option.startswith("-DKERNEL_TYPE=") and option.partition("=")[2] not in QUALIFIERS:
            refuse(f"unknown core type in {option}")


def as_host_code(path):
    text = Path(path).read_text("latin-1")
    if text.startswith("\x7fELF"):
        refuse(f"{path} is not source text")
    host = Path(f"{path}.cpp")
    host.write_text(re.sub(r"(\w+)<<<(.*?)>>>(\(.*\));", r"Launch([=] { \1\3; }, \2);", text), "latin-1")
    return host


def main(arguments):
    if arguments == ["--version"]:
        return print(VERSION)
    if arguments[:2] == ["-E", "-v"]:
        sys.exit(subprocess.run(["g++", f"-isystem{ROOT}/include", *arguments]).returncode)
    with open(ROOT / "calls.log", "a", encoding="utf-8") as log:
        log.write(json.dumps(arguments) + "\n")
    options, values, inputs = parse(arguments)
    if any(language == "asc" for _, language in inputs):
        check_device_options(options)
    files = [as_host_code(path) if language == "asc" else path for path, language in inputs]
    keywords = [f"-D{name}=" for name in ("__global__", "__gm__", "__cube__", "__vector__", "__mix__(c,v)")]
    command = [
        "g++",
        *keywords,
        f"-I{ROOT}/include",
        *(["-include", values["-include"]] if "-include" in values else []),
        *(["-MF", values["-MF"]] if "-MF" in values else []),
    ]
    # Unless told otherwise, the linker records every library that it is given.
    command += [
        "-Wl,--no-as-needed",
        *files,
        *(item for item in options if not re.fullmatch(OWN, item)),
        "-O0",
    ]
    command += [f"-L{ROOT}/lib64", *DEFAULT_LIBRARIES] if "-c" not in options else []
    if subprocess.run([*command, "-o", "whole"]).returncode:
        sys.exit(1)
    write_in_place(Path("whole").read_bytes(), values["-o"], options)
    return None


def write_in_place(content, path, options):
    """For a while the output is half written. Files in the root keep it so, or leave it so."""
    with open(path, "wb", buffering=0) as output:
        output.write(content[: len(content) // 2])
        while "-DSLOW=1" in options and os.path.exists(ROOT / "hold"):
            time.sleep(0.01)
        if not os.path.exists(ROOT / "cut-short"):
            output.write(content[len(content) // 2 :])


if __name__ == "__main__":
    main(sys.argv[1:])
