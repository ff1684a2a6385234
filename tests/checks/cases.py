"""One small, clean operator that each test spoils in its own way."""

import json
from copy import deepcopy

from tests.trees import write_tree

FOLDER = "math/scale"
DEFINITION = f"{FOLDER}/op_host/scale_def.cpp"
BINARY = f"{FOLDER}/op_host/config/ascend910b/scale_binary.json"
INI = f"{FOLDER}/op_host/config/ascend910b/scale_simplified_key.ini"
KERNEL = f"{FOLDER}/op_kernel/scale.cpp"
CMAKE = f"{FOLDER}/CMakeLists.txt"
PROTO = f"{FOLDER}/op_graph/scale_proto.h"

_ROWS = ".DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND})"
_DEFINITION_TEXT = f"""#include "register/op_def_registry.h"
namespace ops {{
class Scale : public OpDef {{
public:
    explicit Scale(const char* name) : OpDef(name)
    {{
        this->Input("x").ParamType(REQUIRED){_ROWS};
        this->Input("bias").ParamType(OPTIONAL){_ROWS};
        this->Output("y").ParamType(REQUIRED){_ROWS};
        this->Attr("factor").AttrType(OPTIONAL).Float(1.0);
        this->Attr("mode").AttrType(OPTIONAL).String("fast");
        this->AICore().AddConfig("ascend910b");
    }}
}};
OP_ADD(Scale);
}}
"""


def tensor(name, index, dtype, param_type="required"):
    return {
        "name": name,
        "index": index,
        "dtype": dtype,
        "format": "ND",
        "paramType": param_type,
        "shape": [-2],
    }


def entry(dtype):
    return {
        "bin_filename": f"Scale_{dtype}",
        "inputs": [tensor("x", 0, dtype), tensor("bias", 1, dtype, "optional")],
        "outputs": [tensor("y", 0, dtype)],
        "attrs": [
            {"name": "factor", "dtype": "float", "value": 0.0},
            {"name": "mode", "dtype": "string", "value": ""},
        ],
    }


class Case:
    """`data` is the binary JSON, unless `files` has text for it."""

    def __init__(self):
        self.data = {"op_type": "Scale", "op_list": [entry("float16"), entry("float32")]}
        self.files = {
            DEFINITION: _DEFINITION_TEXT,
            INI: "; 说明\n[Scale]\ndefault=0\n",
            KERNEL: "Run<DTYPE_X>();\n",
            CMAKE: "add_all_modules_sources(OPTYPE scale ACLNNTYPE aclnn)\n",
            PROTO: "REG_OP(Scale)\n    .OP_END_FACTORY_REG(Scale)\n",
        }

    @property
    def entries(self):
        return self.data["op_list"]

    def text(self, name=BINARY):
        return self.files[name] if name in self.files else json.dumps(self.data, indent=2) + "\n"

    def replace(self, name, old, new):
        assert old in self.text(name)
        self.files[name] = self.text(name).replace(old, new)

    def put(self, name, content):
        self.files[name] = content

    def move(self, name, new_name):
        self.files[new_name], self.files[name] = self.text(name), None

    def each(self, side, position, **fields):
        for item in self.entries:
            item[side][position].update(fields)

    def copy_entry(self, index=0):
        self.entries.append(
            deepcopy(self.entries[index]) | {"bin_filename": f"Scale_copy{len(self.entries)}"}
        )
        return self.entries[-1]

    def hand_written_api(self):
        self.replace(CMAKE, "aclnn)", "aclnn_exclude)")

    def write(self, root):
        files = {BINARY: self.text()} | self.files
        return write_tree(root, {name: content for name, content in files.items() if content is not None})


def case_after(*changes):
    case = Case()
    for change in changes:
        change(case)
    return case


def findings(opkit, *arguments):
    """(rule, severity) for each finding of `opkit validate`, whose exit status must go with them."""
    result = opkit("validate", "--format", "json", *arguments, status=None)
    found = sorted((item["rule"], item["severity"]) for item in result.json)
    assert result.status == any(severity == "error" for _, severity in found)
    return found
