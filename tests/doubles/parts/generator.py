"""ascendc_impl_build: writes an adapter that finds its source and passes its options as CANN's does."""

import configparser
import json
import os
import re

ADAPTER = """\
import json
import os
from compiler_package import compile_op, get_soc_spec
PYF_PATH = os.path.dirname(os.path.realpath(__file__))

def get_kernel_source(src_file, dir_snake, dir_ex):
    preferred = os.path.join(PYF_PATH, "..", "ascendc", dir_ex, src_file)
    return preferred if os.path.exists(preferred) else os.environ.get("BUILD_KERNEL_SRC", preferred)

def {interface}({parameters}, kernel_name, impl_mode=""):
    source = get_kernel_source("{file}.cpp", "{stem}", "{stem}")
    options = ["-x", "cce", "-I" + os.path.join(PYF_PATH, "..", "ascendc", "common")]
    return compile_op(source, "{interface}", "{op_type}", options, 0, '{options}')
"""


def write_scripts_8_1(cfgfile, cfgs, dirs, ops=None, op_compile_option=None):
    assert set(cfgs) == {"batch", "iterate"} and set(dirs) == {"impl_dir", "out_dir", "auto_gen_dir"}
    assert dirs["out_dir"].endswith("dynamic")
    ini = configparser.ConfigParser(interpolation=None)
    ini.optionxform = str
    ini.read(cfgfile, encoding="utf-8")
    for op_type in ops:
        section, options = ini[op_type], op_compile_option[op_type]
        json.loads(options)
        first_keys = {key.partition(".")[0]: key for key in reversed(list(section))}
        ports = [key for key in first_keys.values() if re.match(r"(in|out)put\d", key)]
        assert all(key.endswith(".name") for key in ports), "the parser needs each tensor's name first"
        text = ADAPTER.format(
            interface=section["opInterface.value"],
            parameters=", ".join(key.partition(".")[0] for key in ports),
            file=section["opFile.value"],
            stem=re.sub(r"(?<!^)(?=[A-Z])", "_", op_type).lower(),
            options=options,
            op_type=op_type,
        )
        with open(f"{dirs['out_dir']}/{section['opFile.value']}.py", "w", encoding="utf-8") as stream:
            stream.write(text)


def write_scripts_8_5(cfgfile, cfgs, dirs, ops=None, op_compile_option=None, kernel_source_ini_file=None):
    # The real one also fails here on None.
    os.path.exists(kernel_source_ini_file)
    write_scripts_8_1(cfgfile, cfgs, dirs, ops, op_compile_option)
