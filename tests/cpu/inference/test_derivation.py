"""Derived inference gives what C++ would, as expressions, or refuses at a line."""

import math
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opkit
from opkit.call.findings import CallError
from opkit.call.settings import Settings
from opkit.cpu.inference.asking import Algebra, TensorFacts, ask
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.cpu.inference.subject import Subject
from opkit.model.errors import ReadError
from tests.shaped_operators import BODY_LINE, FLOATS, HELPERS_LINE, X_TO_Y, shaped_operator, write_project


class Symbol:
    """Stands for a number, and remembers how it is made of the inputs. It has no way to become an int."""

    def __init__(self, value, formula):
        self.value, self.formula = value, formula

    def __str__(self):
        return f"symbol {self.value}"


def _parts(size):
    return (size.value, size.formula) if isinstance(size, Symbol) else (size, lambda sizes: size)


def _combine(function):
    def combined(left, right):
        (a, of_left), (b, of_right) = _parts(left), _parts(right)
        return Symbol(function(a, b), lambda sizes: function(of_left(sizes), of_right(sizes)))

    return combined


for _name in ("add", "sub", "mul", "floordiv", "mod"):
    _function = _combine(getattr(int, f"__{_name}__"))
    setattr(Symbol, f"__{_name}__", _function)
    setattr(Symbol, f"__r{_name}__", lambda self, other, function=_function: function(other, self))
for _name in ("eq", "lt", "gt"):
    setattr(
        Symbol,
        f"__{_name}__",
        lambda self, other, name=_name: getattr(self.value, f"__{name}__")(_parts(other)[0]),
    )


def derive(folder):
    program = opkit.load(folder).backend.program
    operator = program.operator
    return program.inference(Subject(operator.name, operator.signature, operator.torch, (operator.unit,)))


def outputs(derived, shape, *others):
    sizes = [Symbol(size, lambda sizes, axis=axis: sizes[axis]) for axis, size in enumerate(shape)]
    values = [[TensorFacts("float32", sizes)], *others, *[None] * len(derived.subject.signature.outputs)]
    return ask(derived, values, Settings(), Algebra(_combine(min), _combine(max)))


def shape_of(derived, shape, *others, at=None):
    return [_parts(size)[1](at or shape) for size in outputs(derived, shape, *others)[0][0].shape]


def truncated(a, b):
    return int(math.copysign(abs(a) // abs(b), a * b))


HELPERS = """
using Sizes = std::vector<int64_t>;
struct Window { int64_t length; int32_t step; };
class Counter { public: explicit Counter(int64_t start) : total_(start) {} void Add(int64_t n); int64_t Total() const { return total_; } private: int64_t total_; };
void Counter::Add(int64_t n) { total_ += n; }
template <typename T> T RoundUp(T value, T unit) { return (value + unit - 1) / unit * unit; }
static void Split(int64_t whole, int64_t& half, int64_t* rest) { half = whole >> 1; *rest = whole - half; }
static Sizes SizesOf(const gert::Shape& shape) { Sizes all; for (size_t i = 0; i < shape.GetDimNum(); ++i) all.push_back(shape[i]); return all; }
static int64_t Pick(float) { return 1; }
static int64_t Pick(int64_t n) { return 2 * n; }
static std::pair<int64_t, int64_t> Swapped(int64_t a, int64_t b) { return std::make_pair(b, a); }
extern "C" { int32_t CheckLogLevel(int32_t, int32_t); int64_t Own(int64_t n) { return n + 5 * CheckLogLevel(0, 3); } }
enum Mode { FIRST = 3, SECOND };
int64_t Elsewhere(int64_t size);
static void Unused() { gert::TilingContext* tiling = nullptr; AscendC::NoSuchFunction(tiling); }
"""
CONSTRUCTS = {
    "y = {x[0] * x[1], x.GetShapeSize() + SECOND};": lambda a, b: [a * b, a * b + 4],
    "int32_t n = static_cast<int32_t>(x.GetDim(0)); y = {n + 1, (size_t)x[1] * 2u};": lambda a, b: [a + 1, b * 2],
    "y = {(x[0] - 500) / 7 + 100, (x[0] - 500) % 7 + 7};": lambda a, b: [
        truncated(a - 500, 7) + 100,
        a - 500 - truncated(a - 500, 7) * 7 + 7,
    ],
    "y = {RoundUp(x[0], int64_t(8)), RoundUp<int64_t>(x[1], 3)};": lambda a, b: [-(-a // 8) * 8, -(-b // 3) * 3],
    "y = {Ops::Base::CeilDiv(x[0], 5L), Ops::Base::CeilAlign<int64_t>(x[1], 16)};": lambda a, b: [-(-a // 5), -(-b // 16) * 16],
    "int64_t half, rest; Split(x[0], half, &rest); y = {half, rest << 2};": lambda a, b: [a // 2, (a - a // 2) * 4],
    "Sizes all = SizesOf(x); y = {std::accumulate(all.begin(), all.end(), 1L, std::multiplies<int64_t>())};": lambda a, b: [a * b],
    "auto all = SizesOf(x); std::reverse(all.begin(), all.end()); for (auto& n : all) n++; y = {all[0], all.back()};": lambda a, b: [b + 1, a + 1],
    "y = {std::max<int64_t>(x[0], 9), std::min(x[0], x[1]), std::abs(x[0] - x[1])};": lambda a, b: [max(a, 9), min(a, b), abs(a - b)],
    "auto n = 0L; n += x[1]; y = {x[0] > 10 ? x[0] : 1, n};": lambda a, b: [a if a > 10 else 1, b],
    "y = {Own(x[0])};": lambda a, b: [a + 5],
    "Window window{x[0], 2}; y = {window.length / window.step};": lambda a, b: [a // 2],
    "Counter counter(x[0]); counter.Add(x[1]); y = {counter.Total()};": lambda a, b: [a + b],
    "auto twice = [&](int64_t n) { return n * 2; }; y = {twice(x[1])};": lambda a, b: [2 * b],
    "int64_t four = 4; y = {Pick(x[0]), Pick(four), Pick(1.0f)};": lambda a, b: [2 * a, 8, 1],
    "auto [first, second] = Swapped(x[0], x[1]); y = {first, second};": lambda a, b: [b, a],
    "int64_t sizes[2] = {x[1], x[0]}; y = {sizes[0], Elsewhere(sizes[1])};": lambda a, b: [b, 3 * a],
    'char text[32]; snprintf(text, 32, "%ld %s", x[0], "ab"); y = {text[strlen(text) - 1], x[0]};': lambda a, b: [98, a],
}  # fmt: skip
# What has a guard gives the same expression only on its side of it.
WITH_GUARDS = ("500", "abs", "> 10")
WITH_CASE = f'{X_TO_Y} Attr("which").Int();'


def write_constructs(root):
    cases = " ".join(f"case {index}: {{ {code} break; }}" for index, code in enumerate(CONSTRUCTS))
    body = f"switch (*context->GetAttrs()->GetInt(0)) {{ {cases} }}"
    other = {
        "math/probe/op_host/other_infershape.cpp": "namespace ops {\nlong Elsewhere(long n) { return 3 * n; }\n}"
    }
    return write_project(root, shaped_operator("probe", body, WITH_CASE, HELPERS), other) / "math/probe"


@pytest.fixture(scope="module")
def constructs(tmp_path_factory):
    return derive(write_constructs(tmp_path_factory.mktemp("constructs")))


@pytest.mark.parametrize("code", CONSTRUCTS)
@settings(max_examples=8)
@given(shape=st.tuples(st.integers(0, 1000), st.integers(0, 2**20)))
def test_each_construct_gives_an_expression_of_the_sizes(constructs, code, shape):
    which = list(CONSTRUCTS).index(code)
    assert shape_of(constructs, shape, which) == CONSTRUCTS[code](*shape)
    if not any(word in code for word in WITH_GUARDS):
        assert shape_of(constructs, shape, which, at=(77, 13)) == CONSTRUCTS[code](77, 13)


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
def test_clang_derives_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    derived = derive(write_constructs(tmp_path))
    for which, expected in enumerate(CONSTRUCTS.values()):
        assert shape_of(derived, (21, 34), which) == expected(21, 34)


def test_a_size_that_would_wrap_around_is_refused(constructs):
    with pytest.raises(NotDerivedError, match="would wrap around"):
        shape_of(constructs, (2**31, 1), 1)


def test_a_file_as_users_save_it_gives_the_same(tmp_path):
    files = shaped_operator("probe", "y = {x[0] + 1}; // 加一\n    /* 形状 */")
    name = "math/probe/op_host/probe_infershape.cpp"
    files[name] = b"\xef\xbb\xbf" + files[name].replace("\n", "\r\n").encode()
    assert shape_of(derive(write_project(tmp_path / "我的 算子", files) / "math/probe"), (4,), at=(9,)) == [
        10
    ]


@pytest.mark.parametrize(
    ("body", "helpers", "line", "reason"),
    [
        ("y = {int64_t(std::sqrt(double(x[0])))};", "", BODY_LINE, "used as a plain number"),
        (
            "y = {Odd(x[0])};",
            "int64_t Odd(int64_t n) { return n | 1; }",
            HELPERS_LINE,
            "used as a plain number",
        ),
        ("y = x;\nint64_t n = x[0]; memcpy(&y[0], &n, 8);", "", BODY_LINE + 1, "memcpy is applied to sizes"),
        ('y = x; if (Ops::Base::ToString(x) == "[16, 3]") y = {};', "", BODY_LINE, "turned into text"),
        (
            "std::stringstream s; s << x[0]; auto t = s.str();\ny = {std::stol(t)};",
            "",
            BODY_LINE + 1,
            "turned into text",
        ),
        ("y = {sizeof(x[0])};", "", BODY_LINE, "sizeof"),
        ("y = {*reinterpret_cast<const int32_t*>(&x[0])};", "", BODY_LINE, "address of a size"),
        (
            "y = {Is(x[0])};",
            "template <class T> int Is(T) { return std::is_same<T, long>::value; }",
            HELPERS_LINE,
            "is_same",
        ),
        (
            "y = {context->GetInputTensor(0)->GetData<int32_t>()[0]};",
            "",
            BODY_LINE,
            "the values of x are read",
        ),
        ("y = {fe::PlatformInfo().soc_info.ai_core_cnt};", "", BODY_LINE, "soc_info"),
        ("y = {Missing(x[0])};", "int64_t Missing(int64_t);", BODY_LINE + 3, r"calls ops::Missing"),
        ("", "", 7, "registers no InferShape"),
        ("y.SetDimNum(1);", "", BODY_LINE + 3, "leaves dimension 0 of y unset"),
        ("y = {-1};", "", BODY_LINE + 3, r"gives y the shape \[-1\]"),
        ("int64_t n = 0; while (n < x[0] * 9999) ++n; y = {n};", "", BODY_LINE + 3, "more than the limit"),
    ],
)
def test_what_cannot_be_derived_is_refused_with_its_line_and_the_cure(tmp_path, body, helpers, line, reason):
    folder = write_project(tmp_path, shaped_operator("probe", body, helpers=helpers)) / "math/probe"
    with pytest.raises(NotDerivedError, match=reason) as raised:
        shape_of(derive(folder), (16, 3))
    assert raised.value.diagnostic.location[:2] == (
        folder / f"op_host/probe_{'infershape' if body else 'def'}.cpp",
        line,
    )
    assert "operators: {probe: {torch: {shapes: {y: x.shape}}}}" in raised.value.hint


def test_a_refusal_of_the_call_has_the_message_of_the_operator(tmp_path):
    body = 'OP_CHECK_IF(x[0] != 3, OP_LOGE(context, "%s is %s", "x", std::to_string(x[0]).c_str()), return ge::GRAPH_FAILED); y = x;'
    derived = derive(write_project(tmp_path, shaped_operator("probe", body)) / "math/probe")
    assert shape_of(derived, (3, 5)) == [3, 5]
    with pytest.raises(CallError, match=rf"infershape.cpp:{BODY_LINE}:.* x is symbol 4"):
        shape_of(derived, (4, 5))


def test_a_table_that_static_objects_fill_is_kept(tmp_path):
    helpers = "static std::vector<int> factors; static bool added = (factors.push_back(5), true);"
    body = "y = x; for (int factor : factors) y[0] *= factor;"
    derived = derive(write_project(tmp_path, shaped_operator("probe", body, helpers=helpers)) / "math/probe")
    assert shape_of(derived, (2, 3)) == [10, 3]


def test_the_family_of_the_chip_is_known(tmp_path):
    body = 'fe::PlatformInfo info; y = {info.str_info.short_soc_version == "Ascend910B" ? x[0] : 0};'
    assert shape_of(derive(write_project(tmp_path, shaped_operator("probe", body)) / "math/probe"), (6,)) == [
        6
    ]


CAST = 'Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT}); Output("y").DataType({ge::DT_INT8, ge::DT_INT32}); Attr("to").Int();'
CAST_DTYPE = """ge::graphStatus Dtype(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, ge::DataType(*context->GetAttrs()->GetInt(0))); }"""


@pytest.mark.parametrize(("more", "config"), [(".InferDataType(Dtype)", ""), ("", "{dtypes: {y: to}}")])
def test_an_attribute_can_choose_the_dtype(tmp_path, more, config):
    files = shaped_operator("probe", ports=CAST, helpers=CAST_DTYPE, more=more)
    root = write_project(tmp_path, files, config=f"operators: {{probe: {{torch: {config or '{}'}}}}}")
    derived = derive(root / "math/probe")
    assert [outputs(derived, (2,), code)[0][0].dtype for code in (2, 3)] == ["int8", "int32"]


RULED = f"""Input("x"){FLOATS}; Input("w").ParamType(OPTIONAL){FLOATS};
    Input("sizes").ValueDepend(REQUIRED).DataType({{ge::DT_INT64, ge::DT_INT64}});
    Attr("n").Int(); Attr("keep").Bool(); Attr("mode").String();"""
RULES = [
    "x.shape",
    "x.shape[:-1] + [n]",
    "(*x.shape[1:], x.shape[0] * 2 - 1)",
    "[(x.shape[-1] - 50) // n + 50, (x.shape[0] - 50) % n, -(-x.shape[0] // 4)]",
    "[prod(x.shape), sum(sizes), len(sizes), x.ndim]",
    "[min(x.shape[0], n, 7), max(x.shape[1], sizes[-1])]",
    "x.shape[:1] if keep and not mode == 'all' else []",
    "x.shape[n:9] if w is None or n >= 100 else w.shape",
]


def rule_project(root, rules):
    ports = RULED + "".join(f'Output("y{index}"){FLOATS};' for index in range(len(rules)))
    lines = "".join(f'\n        y{index}: "{rule}"' for index, rule in enumerate(rules))
    config = f"operators:\n  probe:\n    torch:\n      shapes:{lines}"
    return write_project(root, shaped_operator("probe", "", ports), config=config) / "math/probe"


@pytest.fixture(scope="module")
def ruled(tmp_path_factory):
    return derive(rule_project(tmp_path_factory.mktemp("rules"), RULES))


@settings(max_examples=20)
@given(
    st.lists(st.integers(1, 99), min_size=2, max_size=4),
    st.integers(1, 5),
    st.booleans(),
    st.sampled_from(["all", ""]),
)
def test_rules_mean_what_they_do_in_python(ruled, shape, n, keep, mode):
    tensor = type("Tensor", (), {"shape": shape, "ndim": len(shape)})
    names = {"x": tensor, "w": None, "sizes": [4, n], "n": n, "keep": keep, "mode": mode, "prod": math.prod}
    got = [
        [_parts(size)[0] for size in own[0].shape]
        for own in outputs(ruled, shape, None, [4, n], n, keep, mode)
    ]
    assert got == [list(eval(rule, names)) for rule in RULES]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("xx.shape", "xx is no input and no attribute"),
        ("x.shape[0]", "is an integer, and must be a list of integers"),
        ("x.shape[", "no Python expression"),
        ("[x.shape[0] / 2]", "does not know x.shape\\[0\\] / 2"),
        ("__import__('os').getcwd()", "does not know"),
        ("[" + "-" * 3000 + "1]", "nested too deeply"),
        ("[" + "1," * 2001 + "]", "longer than the limit"),
    ],
)
def test_a_bad_rule_is_refused_at_its_line(tmp_path, rule, message):
    with pytest.raises(ReadError, match=message) as raised:
        derive(rule_project(tmp_path, ["x.shape", rule]))
    assert raised.value.diagnostic.location[:2] == (tmp_path / "opkit.yaml", 7)


def test_a_rule_for_no_output_is_refused(tmp_path):
    root = write_project(
        tmp_path, shaped_operator("probe"), config="operators: {probe: {torch: {shapes: {z: [1]}}}}"
    )
    with pytest.raises(ReadError, match=r"opkit.yaml:2.* no output z"):
        derive(root / "math/probe")
