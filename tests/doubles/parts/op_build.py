"""op_build LIBRARY FOLDER"""

import ctypes
import os
import re
import sys

FLAGS = """\
dynamicCompileStatic.flag=true
dynamicFormat.flag=true
dynamicRankSupport.flag=true
dynamicShapeSupport.flag=true
needCheckSupport.flag=false
precision_reduce.flag=true
prebuildPattern.value=Opaque
coreType.value=AiCore
opFile.value={stem}
opInterface.value={stem}
"""


def write(name, text):
    with open(os.path.join(sys.argv[2], name), "a", encoding="utf-8") as stream:
        stream.write(text)


def generate(op_type, calls):
    stem = re.sub(r"(?<!^)(?=[A-Z])", "_", op_type).lower()
    lines, units, counts, group = [f"[{op_type}]"], [], {"Input": 0, "Output": 0}, ""
    for call, *words in map(str.split, calls):
        if call in counts:
            group = f"{call.lower()}{counts[call]}"
            counts[call] += 1
            lines += [f"{group}.name={words[0]}", f"{group}.shape=all"]
        elif call == "AddConfig":
            units += words
        elif call in ("paramType", "dtype", "format"):
            lines.append(f"{group}.{call}={','.join(words)}")
    for unit in units:
        write(f"aic-{unit}-ops-info.ini", "\n".join(lines) + "\n" + FLAGS.format(stem=stem))

    prefix, wanted = os.environ.get("OPS_PROJECT_NAME", "aclnn"), os.environ.get("OPS_ACLNN_GEN") != "0"
    function = f'extern "C" __attribute__((visibility("default"))) int {prefix}{op_type}()'
    write(f"{prefix}_{stem}.h", f"{function};\n" * wanted)
    write(f"{prefix}_{stem}.cpp", f'#include "{prefix}_{stem}.h"\n{function} {{ return 0; }}\n' * wanted)
    separate = os.environ.get("OPS_PROTO_SEPARATE") == "1"
    proto = f"{stem}_proto" if separate else "op_proto"
    write(
        f"{proto}.h", f'#ifndef {proto}_H\n#define {proto}_H\n#include "cann.h"\nREG_OP({op_type});\n#endif\n'
    )
    write(f"{proto}.{'cpp' if separate else 'cc'}", f'#include "{proto}.h"\n')
    with open(f"{os.environ['ASCEND_HOME_PATH']}/calls.log", "a", encoding="utf-8") as log:
        log.write(f"op_build {op_type}\n")


def main():
    if len(sys.argv) != 3 or not os.path.isdir(sys.argv[2]):
        sys.exit("usage: op_build LIBRARY EXISTING_FOLDER")
    registry = ctypes.CDLL(sys.argv[1], os.RTLD_NOW).TbeLoadSoAndSaveToRegistry
    registry.restype = ctypes.c_char_p
    _, *operators = registry().decode().split("OpDef ")
    if not operators:
        sys.exit("No operator is registered!")
    for op_type, *calls in map(str.splitlines, operators):
        generate(op_type, calls)


main()
