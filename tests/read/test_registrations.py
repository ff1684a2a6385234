"""Which op types a host source registers functions for."""

import pytest

from opkit.read.registrations import read_registrations


def roles(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "host.cpp"
    path.write_bytes(text.encode(encoding))
    found = read_registrations(path)._asdict()
    return {
        role: {name: place.line for name, place in types.items()} for role, types in found.items() if types
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("int main() {}", {}),
        ("IMPL_OP_OPTILING(A).Tiling(F);", {"tiling": {"A": 1}}),
        (
            "\nIMPL_OP_OPTILING( A )\n  .TilingParse<Info>(P)\n  .Tiling(F);",
            {"tiling": {"A": 2}, "tiling_parse": {"A": 2}},
        ),
        ("IMPL_OP(A).InferShape(F);\nIMPL_OP(B).Tiling(G);", {"inference": {"A": 1}, "tiling": {"B": 2}}),
        ("IMPL_OP_INFERSHAPE(A).InferDataType(F);", {"inference": {"A": 1}}),
        ("IMPL_OP(A).OpExecuteFunc(F); DEVICE_IMPL_OP_OPTILING(A).Tiling(F);", {}),
        ('REGISTER_TILING_TEMPLATE("A", Small, 1);', {"tiling_templates": {"A": 1}}),
        ("MM_REGISTER_TILING_TEMPLATE(A, Small, ARCH, 1);", {"tiling_templates": {"A": 1}}),
        ("REGISTER_OP_TILING_FUNC_BUFFERED_V2(A, F);", {"tiling": {"A": 1}}),
        ("// IMPL_OP_OPTILING(A).Tiling(F);\n/*\nIMPL_OP(A).Tiling(F); */", {}),
        ('auto text = "IMPL_OP_OPTILING(A).Tiling(F);";', {}),
        (
            "#if 0\n#if X\n#else\nIMPL_OP(A).Tiling(F);\n#endif\n#else\nIMPL_OP(B).Tiling(F);\n#endif",
            {"tiling": {"B": 7}},
        ),
        (
            "#ifdef X\nIMPL_OP(A).Tiling(F);\n#else\nIMPL_OP(B).Tiling(F);\n#endif",
            {"tiling": {"A": 2, "B": 4}},
        ),
        (
            "#define ONE(t) \\\n  IMPL_OP(t).Tiling(F)\n#define TWO(t) ONE(t); ONE(t##Grad)\nTWO(A);",
            {"tiling": {"A": 4, "AGrad": 4}},
        ),
        ("#define START(t) IMPL_OP(t)\nSTART(A).InferShape(F);", {"inference": {"A": 2}}),
        ("#define NAME A\nIMPL_OP(NAME).Tiling(F);", {"tiling": {"A": 2}}),
        # This macro makes a string of its argument as written.
        ("#define NAME A\nIMPL_OP_OPTILING(NAME).Tiling(F);", {"tiling": {"NAME": 2}}),
    ],
)
def test_registrations(tmp_path, text, expected):
    assert roles(tmp_path, text) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_files_as_editors_save_them(tmp_path, encoding):
    text = "#if 0\r\nIMPL_OP(A).Tiling(F);\r\n#endif\r\n// 注册\r\nIMPL_OP(B) /* 切分 */ .Tiling(F);\r\n"
    assert roles(tmp_path, text, encoding) == {"tiling": {"B": 5}}
