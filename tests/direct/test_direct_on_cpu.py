"""Direct-launch kernels where there is no CANN."""

import ctypes

import numpy as np
import pytest

from opkit import jit
from opkit.call.findings import CallError, OperatorError
from tests.cpu.native.programs import require_tools
from tests.trees import write_tree

KERNELS = """\
#include "acl/acl.h"
#include "kernel_operator.h"
#include "fill.h"

struct Affine { float scale; int32_t count; };

__global__ __vector__ void affine(__gm__ const float* x, __gm__ float* y, Affine p)
{
    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, p.count * sizeof(float));
    AscendC::LocalTensor<float> tile = buffer.Get<float>();
    AscendC::GlobalTensor<float> from, to;
    from.SetGlobalBuffer(const_cast<float*>(x));
    to.SetGlobalBuffer(y);
    AscendC::DataCopy(tile, from, p.count);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::Muls(tile, tile, p.scale, p.count);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(to, tile, p.count); // writes
}

#ifndef ASCENDC_CPU_DEBUG
void scale(const float* x, float* y, Affine p, aclrtStream s) { affine<<<1, nullptr, s>>>(x, y, p); }
#endif

#if 0
extern "C" void left_out() {}
#endif

extern "C" int twice(aclrtStream stream, const float* x, float* y, const Affine* p)
{
    float* middle;
    aclrtMalloc((void**)&middle, p->count * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST);
    affine<<<1, 0, stream>>>(x, middle, *p);
    affine<<<1, 0, stream>>>(middle, y, *p);
    const int status = aclrtSynchronizeStream(stream);
    aclrtFree(middle);
    return status - 5;
}

extern "C" int number(int64_t* cells, uint16_t blocks, int64_t first)
{
    int evaluated = 0;
    Fill(cells, blocks, first, evaluated);
    return evaluated;
}

extern "C" double mixed(half h, bool b, double d, int8_t i, const half* none)
{
    return float(h) + b + d + i + !none;
}
extern "C" void spin() { for (volatile int i = 0; i < 1;) {} }
"""
FILL = """\
\ufeff// 每个核写一个数\r
template <class T> __global__ __vector__ void fill(__gm__ T* cells, T first)\r
{\r
    first += AscendC::GetBlockIdx();\r
    cells[AscendC::GetBlockIdx()] = first; // writes\r
}\r
inline void Fill(int64_t* cells, uint32_t blocks, int64_t first, int& evaluated)\r
{\r
    fill\r
        <<<blocks>>>(cells, (++evaluated, first));\r
}\r
"""
AFFINE = np.dtype([("scale", "float32"), ("count", "int32")])


def affine(scale, count):
    return np.array((scale, count), AFFINE)[()]


def line_of(text, mark):
    return text[: text.index(mark)].count("\n") + 1


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return (
        write_tree(tmp_path_factory.mktemp("a 核"), {"kernels.asc": KERNELS, "fill.h": FILL}) / "kernels.asc"
    )


@pytest.fixture(scope="module")
def kernel(file):
    return jit(file)


def test_the_scaffold_passes_its_test(opkit):
    opkit("new", "my_add", "--template", "direct")
    assert "10 passed" in opkit("test").out
    assert "1 passed" in opkit("test", "my_add", "-k", "float32-4096").out
    assert "runs on the CPU" in opkit("compile", "custom/my_add/my_add.asc").err


@pytest.mark.parametrize(
    "options", [["-u", "ascend310p"], ["--dtype", "bool"], ["-i", "x"], ["--expr", "y = x"]]
)
def test_the_template_refuses_what_it_would_ignore(opkit, options, tmp_path):
    opkit("new", "my_add", "--template", "direct", *options, status=2)
    assert not (tmp_path / "custom").exists()


def test_launchers_are_those_that_were_compiled(kernel):
    assert {*kernel.launchers} == {"scale", "twice", "number", "mixed", "spin"}
    with pytest.raises(CallError, match="several launchers"):
        kernel()


def test_arrays_are_written_in_place(kernel):
    x, y = np.arange(8, dtype="float32"), np.zeros((8, 2), "float32")
    kernel.scale(x, y[:, 1], affine(2, 8))
    assert y.T.tolist() == [[0] * 8, (2 * x).tolist()]
    kernel.scale(x, x, p=affine(-1, 8))
    assert x.tolist() == (-np.arange(8)).tolist()


def test_a_launcher_may_allocate_and_launch_again(kernel):
    x, y = np.arange(8, dtype="float32"), np.zeros(8, "float32")
    assert kernel.twice(x, y, affine(3, 8)) == -5
    assert y.tolist() == (9 * x).tolist()


def test_arguments_are_evaluated_once_and_copied_for_each_block(kernel):
    cells = np.zeros(4, "int64")
    assert kernel.number(cells, 4, 2**40) == 1
    assert (cells - 2**40).tolist() == [0, 1, 2, 3]


def test_numbers_take_their_parameters_types(kernel):
    assert kernel.mixed(0.5, True, 0.25, -8, None) == -5.25


def test_a_finding_names_the_line_and_leaves_the_arrays(kernel, file):
    y = np.zeros(8, "float32")
    with pytest.raises(OperatorError) as raised:
        kernel.scale(np.ones(1024, "float32"), y, affine(2, 1024))
    found = raised.value.findings[0]
    assert (found.path, found.line) == (file, line_of(KERNELS, "// writes"))
    assert not y.any()


def test_a_crash_is_an_exception_with_its_line(kernel, file):
    with pytest.raises(OperatorError) as raised:
        kernel.number(None, 1, 0)
    [found] = raised.value.findings
    assert (found.rule, found.path, found.line) == (
        "crash",
        file.with_name("fill.h"),
        line_of(FILL, "// writes"),
    )


def test_a_hang_and_an_empty_launch_are_errors(kernel, file):
    with pytest.raises(OperatorError, match="hang"):
        jit(file, timeout=0.1).spin()
    with pytest.raises(OperatorError, match=r"fill\.h:\d+: .*1 to 65535 blocks"):
        kernel.number(np.zeros(1, "int64"), 0, 0)


FLOATS = np.zeros(16, "float32")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("scale", (FLOATS,), r"Call it as scale\(x, y, p\)"),
        (
            "scale",
            (FLOATS.astype("int32"), FLOATS, affine(1, 8)),
            "x points to float32, and got an array of int32",
        ),
        ("scale", (FLOATS[:8], FLOATS[4:12], affine(1, 8)), "overlap"),
        ("scale", (FLOATS, FLOATS, b"abc"), "p has 8 bytes"),
        ("scale", ([1.0], FLOATS, affine(1, 8)), "takes a NumPy array"),
        ("scale", (4096, FLOATS, affine(1, 8)), "built for the CPU"),
        ("number", (None, 65536, 0), "blocks has the type uint16"),
        ("number", (None, 1.5, 0), "blocks has the type uint16"),
    ],
)
def test_wrong_arguments(kernel, name, arguments, message):
    with pytest.raises(CallError, match=message):
        kernel[name](*arguments)


def test_any_program_can_load_the_library(kernel):
    library, cells, host = ctypes.CDLL(kernel.path), ctypes.c_void_p(), (ctypes.c_int64 * 2)()
    library.aclrtMalloc(ctypes.byref(cells), ctypes.c_size_t(16), 0)
    library.number(cells, 2, ctypes.c_int64(5))
    library.aclrtMemcpy(host, ctypes.c_size_t(16), cells, ctypes.c_size_t(16), 2)
    assert list(host) == [5, 6]


@pytest.mark.parametrize(("kind", "wanted"), [(0, "hh"), (1, "hd"), (2, "dh"), (3, "dd")])
def test_a_copy_refuses_host_memory_where_its_kind_says_device(kernel, kind, wanted):
    library, device, size = ctypes.CDLL(kernel.path), ctypes.c_void_p(), ctypes.c_size_t(8)
    library.aclrtMalloc(ctypes.byref(device), size, 0)
    memory = {"h": (ctypes.c_int64 * 1)(), "d": device}
    for source, target in ("hh", "hd", "dh", "dd"):
        fits = all(given == "d" or need == "h" for given, need in zip((source, target), wanted, strict=True))
        assert (library.aclrtMemcpy(memory[target], size, memory[source], size, kind) == 0) == fits


@pytest.mark.parametrize(
    ("kernel_type", "vector_cores"), [("aic", 0), ("mix_1_0", 0), ("mix_1_1", 1), ("mix", 2)]
)
def test_a_kernel_type_starts_its_kinds_of_core(kernel_type, vector_cores):
    source = """#include "kernel_operator.h"
    using namespace AscendC;
    __global__ KERNEL_TYPE void mark(GM_ADDR at) {
        GlobalTensor<int32_t> marks;
        marks.SetGlobalBuffer((__gm__ int32_t*)at);
        if ASCEND_IS_AIC { marks.SetValue(GetBlockIdx() * 16, 1); }
        if ASCEND_IS_AIV { marks.SetValue((3 + GetBlockIdx()) * 16, 2); }
    }
    void launch(int32_t* marks) { mark<<<3, nullptr, nullptr>>>((GM_ADDR)marks); }
    """
    marks = np.zeros((9, 16), np.int32)
    jit(source, kernel_type=kernel_type)(marks)
    assert marks[marks > 0].tolist() == [1] * 3 + [2] * 3 * vector_cores


def test_a_launcher_may_write_a_large_file(tmp_path):
    source = f"""#include <cstdio>
    extern "C" int write_last_byte() {{
        FILE* file = fopen("{tmp_path}/large", "w");
        return fseek(file, 100 << 20, SEEK_SET) + (fputc(1, file) != 1) + fclose(file);
    }}
    """
    assert jit(source)() == 0
    assert (tmp_path / "large").stat().st_size > 100 << 20


def test_a_cube_kernel_in_the_dialect_of_clang_is_built_with_it():
    require_tools("clang++")
    source = """#include "kernel_operator.h"
    template <class T> struct Kernel {
        template <int core> int number();
        template <> int number<AscendC::AIC>() { return sizeof(AscendC::Nd2NzParams); }
    };
    __global__ __cube__ void mark(GM_ADDR at) { *at = Kernel<half>().number<AscendC::AIC>(); }
    void launch(uint8_t* at) { mark<<<1, nullptr, nullptr>>>(at); }
    """
    result = np.zeros(1, np.uint8)
    jit(source)(result)
    assert result[0] == 16


def test_the_last_error_stays_until_it_is_taken(capfd):
    source = """#include <cstdio>
    #include "acl/acl.h"
    extern "C" void ask() {
        const auto level = ACL_RT_THREAD_LEVEL;
        const int before = aclrtGetLastError(level);
        void* none;
        aclrtMalloc(&none, 0, ACL_MEM_MALLOC_HUGE_FIRST);
        const int peeked = aclrtPeekAtLastError(level), taken = aclrtGetLastError(level);
        printf("%d %d %d %d\\n", before, peeked, taken, aclrtGetLastError(level));
        aclrtMallocHost(&none, size_t(1) << 60);
        printf("host %d\\n", aclrtGetLastError(level));
        fflush(stdout);
    }
    """
    with pytest.raises(OperatorError, match="cannot allocate"):
        jit(source)()
    assert "0 100000 100000 0\nhost 500001" in capfd.readouterr().out
