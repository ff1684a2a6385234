import re

import pytest

ARCHS = (1001, 2002, 2201, 3002, 3003, 3113, 3510)
ALL_BUT_910 = set(ARCHS) - {1001}
# Each call, and the architectures that have it.
CALLS = {
    "Add(of<float>, of<float>, of<float>, 8)": set(ARCHS),
    "Add(of<int16_t>, of<int16_t>, of<int16_t>, 8)": ALL_BUT_910,
    "Add(of<bfloat16_t>, of<bfloat16_t>, of<bfloat16_t>, 8)": {3510},
    "Sub(of<int64_t>, of<int64_t>, of<int64_t>, 8)": {3510},
    "Mul(of<int8_t>, of<int8_t>, of<int8_t>, 64, 1, {})": set(),
    "Div(of<int32_t>, of<int32_t>, of<int32_t>, 8)": {3510},
    "Adds(of<int32_t>, of<int32_t>, 1, 8)": ALL_BUT_910,
    "Abs(of<int16_t>, of<int16_t>, 8)": {3002, 3510},
    "Exp(of<bfloat16_t>, of<bfloat16_t>, 8)": set(),
    "Sin(of<int32_t>, of<int32_t>, 8)": set(),
    "Duplicate(of<int8_t>, int8_t(0), 8)": {3510},
    "Compare(of<uint8_t>, of<int32_t>, of<int32_t>, CMPMODE::EQ, 64)": {2201, 3003, 3113, 3510},
    "ReduceMax(of<int32_t>, of<int32_t>, of<int32_t>, 8)": {3510},
    "SetAtomicAdd<bfloat16_t>()": {2201, 3003, 3113, 3510},
    "Cast(of<bfloat16_t>, of<float>, RoundMode::CAST_RINT, 8)": ALL_BUT_910 - {2002},
    "Cast(of<bfloat16_t>, of<half>, RoundMode::CAST_RINT, 8)": {3510},
    "Cast(of<float>, of<int8_t>, RoundMode::CAST_NONE, 8)": {3510},  # refused when it runs
}
OUT_OF_SCOPE = {
    "the API TopK": "LocalTensor<half> a; TopK<half, true>(a, a, 8);",
    "the cube API MmadWithSparse": "LocalTensor<half> a; MmadWithSparse(a, a, a, {16, 16, 32, false});",
    "the cube API Gemm": "LocalTensor<half> a; Gemm(a, a, a, 0);",
    "the cube API Matmul::SetSparseIndex": "using A = MatmulType<TPosition::GM, CubeFormat::ND, half>;"
    " MatmulImpl<A, A, A> product; product.SetSparseIndex(GlobalTensor<uint8_t>());",
}


@pytest.mark.parametrize("arch", ARCHS)
def test_a_dtype_compiles_only_on_the_units_that_have_it(errors_of, arch):
    def refusals(calls):
        lines = [f"void call{number}() {{ {call}; }}" for number, call in enumerate(calls)]
        errors = errors_of("template <class T> LocalTensor<T> of; " + "\n".join(lines), arch)
        refused = {calls[int(line) - 1] for line in re.findall(r"kernel\.cpp:(\d+):\d+:", errors)}
        named = re.findall(rf"error: .*opkit: (\w+) does not .* on architecture {arch}", errors)
        assert sorted(named) == sorted(re.match(r"\w+", call)[0] for call in refused)
        return refused

    # Some refusals come from the code generator, which runs only when the parser has none.
    first = refusals(list(CALLS))
    second = refusals([call for call in CALLS if call not in first])
    assert first | second == {call for call, archs in CALLS.items() if arch not in archs}


def test_ascend310p_compiles_a_cast_that_it_lacks_where_it_cannot_run(errors_of):
    call = "Cast(x, x.ReinterpretCast<float>(), RoundMode::CAST_RINT, 8)"
    assert errors_of(f"void run(LocalTensor<bfloat16_t> x) {{ if (1 == 2) {call}; }}", 2002) == ""


def test_a_scalar_has_the_type_of_its_tensor(errors_of):
    assert "no matching function" in errors_of("void run(LocalTensor<half> x) { Adds(x, x, 1.0f, 8); }")


@pytest.mark.parametrize("api", OUT_OF_SCOPE)
def test_an_api_out_of_scope_is_one_error_that_names_it(errors_of, api):
    errors = errors_of(f"void body(int) {{}} void run() {{ {OUT_OF_SCOPE[api]} }}", 3510)
    (error,) = re.findall("error: .*", errors)
    assert re.search(f"opkit: {api}.* is out of scope", error)
    assert "kernel.cpp:1:" in errors


def test_the_cube_of_an_older_unit_is_out_of_scope(errors_of):
    errors = errors_of("void run(LocalTensor<half> a, LocalTensor<float> c) { Mmad(c, a, a, {}); }", 2002)
    assert "opkit: the cube of this compute unit is out of scope" in errors


def test_a_custom_policy_of_matmul_is_named(errors_of):
    text = """using A = MatmulType<TPosition::GM, CubeFormat::ND, half>;
        template <const auto& cfg, class... Rest> struct Own : Impl::Detail::MatmulPolicy<cfg, Rest...> {};
        MatmulImpl<A, A, A, A, CFG_NORM, MatmulCallBackFunc<>, Own> product;"""
    assert "opkit: a custom Matmul policy is out of scope" in errors_of(text)


def test_a_sparse_matmul_is_not_taken_for_a_dense_one(errors_of):
    text = """using A = MatmulType<TPosition::GM, CubeFormat::ND, half>;
        MatmulImpl<A, SparseMatmulType<TPosition::GM, TPosition::GM, CubeFormat::ND, half>, A> product;"""
    assert "opkit: a sparse Matmul is out of scope" in errors_of(text)


def test_code_out_of_scope_that_cannot_run_compiles(errors_of):
    uses = "\n".join(f"{{ {use} }}" for use in OUT_OF_SCOPE.values())
    text = f"void body(int) {{}} inline void unused() {{ {uses} }} void run() {{ if (1 == 2) unused(); }}"
    assert errors_of(text, 3510) == ""


def test_a_kernel_may_use_the_names_of_the_c_library(errors_of):
    text = """
        constexpr int INT_MAX = 7, NAN = 1, BLOCK_SIZE = 32;
        template <class T> T min(T a, T b) { return a; }
        void hypot(GM_ADDR) { min(INT_MAX, NAN); max(1u, int64_t(BLOCK_SIZE)); }
    """
    assert errors_of(text) == ""


def test_type_traits_know_the_device_types(errors_of):
    claims = [
        "Std::is_one_of_v<int, float, int> && !Std::is_one_of<int, float, half>::value",
        "Std::is_floating_point_v<const half> && Std::is_floating_point_v<bfloat16_t>",
        "!Std::is_floating_point_v<int16_t>",
        "SupportType<half, float, half>() && !SupportType<int, float, half>()",
        "SupportBytes<half, 4, 2>() && !SupportBytes<half, 1, 4>()",
    ]
    assert errors_of("".join(f"static_assert({claim});\n" for claim in claims)) == ""
