"""asc_opc ADAPTER OPTIONS. As the real one, it exits with 0 when it fails."""

import ctypes
import getopt
import hashlib
import json
import os
import sys

import asc_op_compile_base

UNITS = {"Ascend910B1": "ascend910b", "Ascend910_9391": "ascend910_93", "Ascend310P3": "ascend310p"}
OPTIONS = "main_func input_param soc_version output impl_mode simplified_key_mode op_mode op_debug_config"
DEBUG = {"oom", "dump_cce", "dump_bin", "dump_loc", "ccec_O0", "ccec_g", "check_flag", "sanitizer"}
CODES = {"float32": 0, "float16": 1, "int32": 3}


def read(path):
    with open(path, encoding="utf-8") as stream:
        return stream.read()


def tiling_fields(tbe, op_type):
    registry = ctypes.CDLL(f"{tbe}/op_tiling/liboptiling.so", os.RTLD_NOW).TbeLoadSoAndSaveToRegistry
    registry.restype = ctypes.c_char_p
    lines = registry().decode().splitlines()
    assert f"Tiling {op_type}" in lines, f"{op_type} has no tiling"
    return [line for line in lines if line.startswith("Field")]


def main():
    options = dict(getopt.getopt(sys.argv[2:], "", [f"{name}=" for name in OPTIONS.split()])[0])
    assert options["--op_mode"] == "dynamic"
    assert DEBUG.issuperset(filter(None, options.get("--op_debug_config", "").split(",")))
    assert int(os.environ["TILINGKEY_PARALLEL_JOB"]) > 0 and "TILINGKEY_PAR_COMPILE" not in os.environ
    parameters = json.loads(read(options["--input_param"]))
    op_type, (entry,) = parameters["op_type"], parameters["op_list"]
    name, tensors = entry["bin_filename"], entry["inputs"] + entry["outputs"]
    assert all(tensor["shape"] == [-2] for tensor in tensors)
    # Two runs in one folder would lock each other out.
    os.mkdir("kernel_meta")
    unit = asc_op_compile_base.SOC["SHORT_SOC_VERSION"] = UNITS[options["--soc_version"]]
    with open(f"{os.environ['ASCEND_HOME_PATH']}/calls.log", "a", encoding="utf-8") as log:
        log.write(f"asc_opc {op_type} {unit} {tensors[0]['dtype']}\n")
    tbe = f"{os.environ['ASCEND_CUSTOM_OPP_PATH']}/op_impl/ai_core/tbe"
    assert op_type in json.loads(read(f"{tbe}/config/{unit}/aic-{unit}-ops-info.json"))

    adapter = {"__file__": sys.argv[1]}
    exec(read(sys.argv[1]), adapter)
    compiled = adapter[options["--main_func"]](*tensors, name, impl_mode=options["--impl_mode"])
    compiled.update(
        tiling=tiling_fields(tbe, op_type),
        options={
            key[2:]: value for key, value in options.items() if key not in ("--input_param", "--output")
        },
        settings={key: value for key, value in os.environ.items() if key.startswith("ASCENDC_")},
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
