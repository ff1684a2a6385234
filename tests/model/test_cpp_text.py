from hypothesis import given
from hypothesis import strategies as st

from opkit.model.cpp_text import code_of

CODE = [b"x", b"f(a / b);", b"\n", b"1'000'000", b"#if A\n"]
HIDDEN = [
    *(b"// it's \"\n", b"// goes on \\\r\nhere\n", b'/* " // \n */', b'"/* \\" //"', b"'\"'", b"'\\''"),
    *(b'R"x( )" // \n )x"', b'"two \\\r\nlines"', "// 注释\n".encode()),
]


@given(st.lists(st.sampled_from(CODE + HIDDEN)))
def test_only_code_is_left_and_every_offset_is_kept(pieces):
    def blanked(piece):
        if piece in CODE:
            return piece
        return b" " * (len(piece) - 1) + (b"\n" if piece.endswith(b"\n") else b" ")

    assert code_of(b" ".join(pieces)) == b" ".join(map(blanked, pieces))
