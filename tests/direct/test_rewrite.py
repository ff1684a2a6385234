"""Finding launches and launchers in a source's text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.direct.rewrite import apply, launch_edits, launcher_edits


def callees(text):
    return re.findall(
        r"opkit_arguments\) \{ (.*?)\(opkit_arguments", apply(text, launch_edits(text)), re.DOTALL
    )


def launchers(text):
    return [edit.text.removeprefix(" OPKIT_LAUNCHER(")[:-1] for edit in launcher_edits(text)]


@pytest.mark.parametrize(
    "callee",
    [
        "k",
        "ns::k",
        "::k",
        "k<half>",
        "a::k<b::T<1, 2>, (N > 1)>",
        "k<T>\n    ",
        "k /* why */ ",
        "name##_kernel",
    ],
)
@pytest.mark.parametrize("before", ["{ ", "if (a > b) ", "else ", "case 1: ", "#define GO(name) \\\n  "])
def test_the_whole_callee_is_found(before, callee):
    assert [found.strip() for found in callees(f"{before}{callee}<<<n >> 1, 0, s>>>(x);")] == [callee.strip()]


@pytest.mark.parametrize(
    "text",
    [
        "// k<<<1>>>(x)",
        "/* k<<<1>>>(x) */",
        '"k<<<1>>>(x)"',
        'R"a(")k<<<1>>>(x))a"',
        "operator<<<A<B<C>>>(x)",
    ],
)
def test_what_only_looks_like_a_launch_stays(text):
    assert not callees(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extern "C" void f(aclrtStream s, const T* x, int n = 1) {}', ['f, "@,x,n"']),
        (
            'extern "C" {\nint f() { return 1\'000; }\nvoid g(void* stream, int) noexcept {}\n}',
            ['f, ""', 'g, "@,"'],
        ),
        ("namespace a::b { void f(std::array<int, 2> p) { k<<<1>>>(); } void helper() {} }", ['f, "p"']),
        ('extern "C" __global__ __aicore__ void k(GM_ADDR x) {}', []),
        ('extern "C" void declared(int x);', []),
        ("static void f() { k<<<1>>>(); } template <class T> void g() { k<<<1>>>(); }", []),
        ("struct S { void f() { k<<<1>>>(); } }; void S::g() { k<<<1>>>(); }", []),
        ("namespace { void f() { k<<<1>>>(); } } int main() { k<<<1>>>(); }", []),
        ("void f(int) {} void f(float) { k<<<1>>>(); }", []),
        ('void h() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\nextern "C" void f() {}', ['f, ""']),
        ('#ifdef __cplusplus\nextern "C" {\n#endif\nvoid f() {}\n#ifdef __cplusplus\n}\n#endif', ['f, ""']),
        (
            '#define BODY { \\\n }\n// extern "C" void no() {}\nextern "C"\r\nvoid\tf(int a /* , b */)\r\n{}',
            ['f, "a"'],
        ),
    ],
)
def test_launchers(text, expected):
    assert launchers(text) == expected


PIECES = [
    "<<<",
    ">>>",
    "(",
    ")",
    "{",
    "}",
    "\n",
    "k",
    " ",
    "::",
    "<",
    ">",
    '"',
    "//",
    "/*",
    'extern "C" void f',
    "#if",
    "#else",
    "\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_edit_moves_a_line(text):
    assert apply(text, [*launch_edits(text), *launcher_edits(text)]).count("\n") == text.count("\n")
