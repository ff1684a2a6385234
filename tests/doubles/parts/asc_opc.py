"""asc_opc ADAPTER OPTIONS. As the real one, it exits with 0 when it fails."""

import getopt
import hashlib
import json
import os
import re
import sys

import compiler_package as compiler
from driver_package.constant import OPTIONS

UNITS = {"Ascend910B1": "ascend910b", "Ascend910_9391": "ascend910_93", "Ascend310P3": "ascend310p"}
DEBUG = {"oom", "dump_cce", "dump_bin", "dump_loc", "ccec_O0", "ccec_g", "check_flag", "sanitizer"}
CODES = {"float32": 0, "float16": 1, "int32": 3}


def read(path):
    with open(path, encoding="utf-8") as stream:
        return stream.read()


def main():
    options = dict(getopt.getopt(sys.argv[2:], "", [f"{name}=" for name in OPTIONS.split()])[0])
    assert options["--op_mode"] == "dynamic"
    assert DEBUG.issuperset(filter(None, options.get("--op_debug_config", "").split(",")))
    parameters = json.loads(read(options["--input_param"]))
    op_type, (entry,) = parameters["op_type"], parameters["op_list"]
    name, tensors = entry["bin_filename"], entry["inputs"] + entry["outputs"]
    assert all(tensor["shape"] == [-2] for tensor in tensors)
    # Two runs in one folder would lock each other out.
    os.mkdir("kernel_meta")
    unit = compiler.SOC["SHORT_SOC_VERSION"] = UNITS[options["--soc_version"]]
    with open(f"{os.environ['ASCEND_HOME_PATH']}/calls.log", "a", encoding="utf-8") as log:
        log.write(f"asc_opc {op_type} {unit} {tensors[0]['dtype']}\n")
    tbe = f"{os.environ['ASCEND_CUSTOM_OPP_PATH']}/op_impl/ai_core/tbe"
    assert op_type in json.loads(read(f"{tbe}/config/{unit}/aic-{unit}-ops-info.json"))

    adapter = {"__file__": sys.argv[1]}
    exec(compile(read(sys.argv[1]), sys.argv[1], "exec"), adapter)
    compiled = adapter[options["--main_func"]](*tensors, name, impl_mode=options["--impl_mode"])
    keys = re.findall(r"TILING_KEY_IS\((\d+)\)", compiled["source"]) or ["0"]
    # `// KEYS FOR <dtype>` stands for an #if around them.
    if re.search(rf"// KEYS FOR (?!{tensors[0]['dtype']})", compiled["source"]):
        keys = ["0"]
    if "--tiling_key" in options and not {*keys} & {*options["--tiling_key"].split(",")}:
        sys.exit("None of the given tiling keys are in the supported list.")
    compiled.update(
        options={
            key[2:]: value for key, value in options.items() if key not in ("--input_param", "--output")
        },
        settings={key: value for key, value in os.environ.items() if re.match("ASCENDC_(?!PAR_)", key)},
    )
    binary = json.dumps(compiled, sort_keys=True).encode()
    key = "/".join(f"{CODES[tensor['dtype']]},2" for tensor in tensors)
    description = {
        "binFileName": name,
        "binFileSuffix": ".o",
        "coreType": "VectorCore",
        "sha256": hashlib.sha256(binary).hexdigest(),
        "supportInfo": {
            "simplifiedKeyMode": int(options.get("--simplified_key_mode", 0)),
            "simplifiedKey": [f"{op_type}/d={d},p={p}/{key}" for d in (0, 1) for p in (1, 0)],
            "inputs": entry["inputs"],
            "outputs": entry["outputs"],
        },
    }
    with open(f"{options['--output']}/{name}.o", "wb") as stream:
        stream.write(binary[:-1] if "// DAMAGE" in compiled["source"] else binary)
    with open(f"{options['--output']}/{name}.json", "w", encoding="utf-8") as stream:
        json.dump(description, stream)


try:
    main()
except Exception as error:
    print(f"[ERROR] {type(error).__name__}: {error}")
