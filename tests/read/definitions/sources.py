"""Definition files around a few lines of C++."""

from opkit.read.definition import read_definitions

PORTS = 'Input("x").DataType({ge::DT_FLOAT}); Output("y").Follow("x");'
UNIT = 'AICore().AddConfig("ascend910b");'


def source(body=PORTS + UNIT, before=""):
    """`before` starts on line 2, and `body` on line 5 when `before` is one line."""
    return (
        f'#include "register/op_def_registry.h"\n{before}\nnamespace ops {{\n'
        "class Demo : public OpDef { public: explicit Demo(const char* name) : OpDef(name) {\n"
        f"{body}\n}} }};\nOP_ADD(Demo);\n}}\n"
    )


def read(folder, text, **options):
    path = folder / "demo_def.cpp"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_definitions(path, **options)


def signature(folder, body=PORTS + UNIT, before="", unit="ascend910b"):
    return read(folder, source(body, before)).definitions[0].units[unit]
