"""Calls of upstream's cube operators for ascend910b, with what PyTorch and NumPy say. All are model-labelled.

Each function takes whether its sizes are ragged, and gives the inputs, the attributes and the outputs.
An output that is a shape is not compared.
"""

import functools

import numpy as np
import torch
from ml_dtypes import bfloat16
from torch.nn import functional

import opkit

CALLS = {}
rng = np.random.default_rng(0)
half, single = np.float16, np.float32


def of(*names, **options):
    def register(function):
        CALLS.update(dict.fromkeys(names, functools.partial(function, **options)))
        return function

    return register


def normal(*shape, dtype=half, scale=1.0):
    return (rng.standard_normal(shape) * scale).astype(dtype)


def small(*shape):
    return rng.integers(-8, 8, shape, np.int8)


def positive(*shape, dtype=single):
    return rng.uniform(0.005, 0.02, shape).astype(dtype)


def wide(array):
    return array.astype(np.float64)


def through_torch(function, *arrays, **options):
    return function(*(torch.from_numpy(wide(array)) for array in arrays), **options).numpy()


def sizes(ragged):
    return (37, 130, 75) if ragged else (128, 256, 192)


def gelu(x):
    return through_torch(functional.gelu, x, approximate="tanh")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return through_torch(torch.softmax, x, dim=-1)


def by_group(x, weights, ends):
    starts = [0, *ends[:-1]]
    return np.concatenate(
        [wide(x[a:b]) @ wide(weight) for a, b, weight in zip(starts, ends, weights, strict=True)]
    )


@of("ops-nn/matmul/mat_mul_v3", "ops-transformer/mc2/3rd/mat_mul_v3")
@of("ops-nn/experimental/matmul/matmul_fp32", dtype=single)
def matmul(ragged, dtype=half):
    m, n, k = sizes(ragged)
    a, b, bias = normal(m, k, dtype=dtype), normal(n, k, dtype=dtype), normal(n, dtype=dtype)
    return [a, b, bias], {"transpose_x2": True}, [(wide(a) @ wide(b).T + bias).astype(dtype)]


@of("ops-nn/matmul/batch_mat_mul_v3")
def batched(ragged):
    m, n, k = sizes(ragged)
    a, b = normal(5, m, k), normal(5, k, n)
    return [a, b], {}, [(wide(a) @ wide(b)).astype(half)]


@of("ops-nn/matmul/gemm_v2")
def gemm_in_place(ragged):
    """Its kernel takes only long rows of whole blocks."""
    m, n, k = sizes(ragged)[0], 256, 256
    a, b, c = normal(m, k), normal(k, n), normal(m, n, dtype=single)
    return [a, b, np.ones(1, half), np.ones(1, half), c], {}, [(wide(a) @ wide(b) + c).astype(single)]


@of("ops-nn/matmul/gemm_v3")
def gemm(ragged):
    m, n, k = sizes(ragged)
    a, b, c = normal(m, k), normal(k, n), normal(m, n, dtype=single)
    attrs = {"alpha": 0.5, "beta": 2.0, "transpose_a": False, "transpose_b": False, "enable_hf32": False}
    return [a, b, c], attrs, [(wide(a) @ wide(b) / 2 + 2 * c).astype(single)]


@of("ops-nn/experimental/matmul/fused_matmul_gelu")
def matmul_gelu(ragged):
    m, n, k = sizes(ragged)
    a, b, bias = normal(m, k), normal(n, k, scale=0.1), normal(n)
    return [a, b, bias], {}, [gelu(wide(a) @ wide(b).T + bias).astype(half)]


@of("ops-nn/matmul/quant_batch_matmul_v3")
def quantised(ragged):
    """It hands smaller products to a closed library."""
    m, n, k = (1001, 2050, 1075) if ragged else (1024, 2048, 1024)
    a, b, scale, per_row = small(m, k), small(k, n), positive(n), positive(m) * 50
    result = (wide(a) @ wide(b) * scale * per_row[:, None]).astype(bfloat16)
    return [a, opkit.nz(b) if ragged else b, scale, None, None, per_row], {"dtype": 27}, [result]


@of("ops-nn/matmul/fused_quant_mat_mul")
def quantised_gelu(ragged):
    m, n, k = (1001, 2050, 1075) if ragged else (1024, 2048, 1024)
    a, b, scale, per_row = small(m, k), small(k, n), positive(n), positive(m) * 10
    result = gelu(wide(a) @ wide(b) * scale * per_row[:, None]).astype(half)
    return [a, b, None, per_row, scale], {"dtype": 1, "group_size": 0, "fused_op_type": "gelu_tanh"}, [result]


@of("ops-nn/experimental/matmul/fused_patch_mlp")
def perceptron(ragged):
    m, n, k = (37, 80, 48) if ragged else sizes(ragged)
    x, first, second, biases = normal(m, k), normal(k, n, scale=0.1), normal(n, n, scale=0.1), normal(2, n)
    result = gelu(wide(x) @ wide(first) + biases[0]) @ wide(second) + biases[1]
    return [x, np.r_[first, second].ravel(), biases.ravel()], {"num_layers": 2}, [result.astype(half)]


@of("ops-nn/matmul/fused_linear_online_max_sum")
def logits(ragged):
    m, n, k = sizes(ragged)
    x, weight, target = normal(m, k), normal(n, k, scale=0.1), rng.integers(0, n, m, np.int32)
    product = wide(x) @ wide(weight).T
    shifted = product - product.max(1, keepdims=True)
    rows = np.array([product.max(1), np.exp(shifted).sum(1), shifted[np.arange(m), target]], single)
    attrs = {"vocab_start_index": 0, "vocab_end_index": n, "vocab_parallel_logits_out_flag": True}
    return [x, weight, target], attrs, [*rows, ((m + 7) // 8,), (m,), product.astype(half)]


@of("ops-nn/matmul/quant_matmul_reduce_sum")
def quantised_sum(ragged):
    m, n, k = sizes(ragged)
    a, b, per_row, scale = small(3, m, k), small(3, k, n), positive(3, m) * 50, positive(n, dtype=bfloat16)
    result = (wide(a) @ wide(b) * per_row[..., None] * wide(scale)).sum(0).astype(bfloat16)
    return [a, opkit.nz(b), np.array([0]), None, per_row, scale], {"dtype": 27}, [result]


@of("ops-nn/matmul/weight_quant_batch_matmul_v2")
def quantised_weights(ragged):
    m, n, k = sizes(ragged)
    a, b, scale, offset = normal(m, k), small(k, n), positive(n, dtype=half), normal(n)
    return [a, b, scale, offset], {}, [(wide(a) @ ((wide(b) + offset) * scale)).astype(half)]


@of("ops-transformer/ffn/ffn")
def feed_forward(ragged):
    m, n, k = sizes(ragged)
    x, up, down = normal(m, k), normal(k, n, scale=0.1), normal(n, k, scale=0.1)
    result = (np.maximum(wide(x) @ wide(up), 0) @ wide(down)).astype(half)
    return [x, up, down], {"activation": "relu", "inner_precise": 1}, [result]


@of("ops-transformer/gmm/grouped_matmul")
def grouped(ragged):
    m, n, k = sizes(ragged)
    x, weights, ends = normal(m, k), normal(3, k, n), np.array([5, 32, m])
    unused = [[np.empty(0, dtype)] for dtype in (half, np.uint64, single, half, half)]
    attrs = {"split_item": 2, "group_type": 0}
    return [[x], [weights], *unused, ends], attrs, [[by_group(x, weights, ends).astype(half)]]


@of("vllm-ascend/csrc/moe/moe_grouped_matmul")
def experts(ragged):
    m = sizes(ragged)[0]
    x, weights, ends = normal(m, 256), normal(3, 256, 512), np.array([5, 32, m])
    counts = np.stack([np.arange(3), np.diff(ends, prepend=0)], 1)
    return [[x], [weights], counts], {}, [[by_group(x, weights, ends).astype(half)]]


@of("ops-transformer/gmm/grouped_matmul_add")
def grouped_gradient(ragged):
    m, n, k = sizes(ragged)
    x, weight, total, ends = normal(k, m), normal(k, n), normal(2, m, n, dtype=single), np.array([32, k])
    parts = [wide(x[rows]).T @ wide(weight[rows]) for rows in (slice(32), slice(32, k))]
    return [x, weight, ends, total], {}, [(total + parts).astype(single)]


@of("ops-transformer/gmm/grouped_matmul_swiglu_quant")
@of("vllm-ascend/csrc/gmm/grouped_matmul_swiglu_quant", attrs={"limited": 1e6})
def grouped_swiglu(ragged, attrs=()):
    m = sizes(ragged)[0]
    x, weights, ends = small(m, 256), small(3, 256, 512), np.array([5, 32, m])
    scales, per_row = positive(3, 512), positive(m) * 50
    first, second = np.split(by_group(x, weights * scales[:, None], ends) * per_row[:, None], 2, 1)
    gated = first * sigmoid(first) * second
    step = abs(gated).max(1) / 127
    results = [np.rint(gated / step[:, None]).astype(np.int8), step.astype(single)]
    return [x, opkit.nz(weights), scales, per_row, None, ends], dict(attrs), results


@of("ops-nn/matmul/rotate_quant")
def rotate(ragged):
    m = sizes(ragged)[0]
    x, rotation = normal(m, 256), normal(64, 64)
    turned = (wide(x).reshape(m, 4, 64) @ wide(rotation)).reshape(m, 256)
    step = abs(turned).max(1) / 127
    return [x, rotation], {}, [np.rint(turned / step[:, None]).astype(np.int8), step.astype(single)]


@of("ops-math/math/add_lora")
def lora(ragged):
    rows = sizes(ragged)[0]
    y, x, up, down = (
        normal(rows, 256),
        normal(rows, 128),
        normal(3, 1, 256, 16),
        normal(3, 1, 16, 128, scale=0.1),
    )
    which = rng.integers(0, 3, rows, np.int32)
    added = wide(up[which, 0]) @ wide(down[which, 0]) @ wide(x)[..., None]
    return (
        [y, x, up, which, down],
        {"scale": 0.5, "y_slice_size": 256},
        [(y + added[..., 0] / 2).astype(half)],
    )


@of("ops-transformer/attention/nsa_selected_attention")
def selected_attention(ragged):
    tokens, keys = (5, 1024) if ragged else (16, 1024)
    query, key, value = normal(tokens, 4, 192), normal(keys, 1, 192), normal(keys, 1, 128)
    blocks = np.tile(np.arange(16, dtype=np.int32), (tokens, 1, 1))
    result = softmax(wide(query) @ wide(key[:, 0]).T * 0.07) @ wide(value[:, 0])
    attrs = {"scale_value": 0.07, "head_num": 4, "input_layout": "TND", "selected_block_size": 64}
    inputs = [query, key, value, blocks, None, np.array([tokens]), np.array([keys])]
    return (
        inputs,
        {**attrs, "selected_block_count": 16},
        [(tokens, 4, 8), (tokens, 4, 8), result.astype(half)],
    )


@of("vllm-ascend/csrc/attention/sparse_flash_attention")
def sparse_flash_attention(ragged):
    tokens, keys, chosen = (3, 1100, 777) if ragged else (4, 2048, 1024)
    query, key = normal(1, tokens, 16, 576), normal(1, keys, 1, 576)
    indexes = np.full((1, tokens, 1, 2048), -1, np.int32)
    indexes[0, :, 0, :chosen] = [rng.permutation(keys)[:chosen] for _ in range(tokens)]
    taken = wide(key[0, indexes[0, :, 0, :chosen], 0])
    result = softmax(wide(query[0]) @ taken.swapaxes(1, 2) * 0.04) @ taken[..., :512]
    lengths = [np.array([count], np.int32) for count in (tokens, keys)]
    inputs = [
        query[..., :512],
        key[..., :512],
        key[..., :512],
        indexes,
        None,
        *lengths,
        query[..., 512:],
        key[..., 512:],
    ]
    attrs = {"scale_value": 0.04, "sparse_block_size": 1, "sparse_mode": 0, "attention_mode": 2}
    return inputs, attrs, [result[None].astype(half), (0,), (0,)]


def image_sizes(ragged, axes):
    before, after = ((5, 13, 19), (7, 30, 25)) if ragged else ((4, 16, 32), (8, 32, 64))
    return (2, 3, *before[-axes:]), after[-axes:]


@of("ops-cv/image/upsample_bicubic2d", mode="bicubic")
@of("ops-cv/image/upsample_bicubic2d_aa", mode="bicubic", antialias=True)
@of("ops-cv/image/upsample_bilinear2d_aa", mode="bilinear", antialias=True)
@of("ops-cv/image/resize_upsample_trilinear", mode="trilinear", axes=3)
def resample(ragged, axes=2, **options):
    shape, size = image_sizes(ragged, axes)
    x = normal(*shape, dtype=single)
    result = through_torch(functional.interpolate, x, size=size, **options).astype(single)
    return [x], {"output_size": size}, [result]


@of("ops-cv/image/upsample_bilinear2d")
@of("ops-cv/image/upsample_linear1d", axes=1)
def resample_to_a_tensor_of_sizes(ragged, axes=2):
    (x,), attrs, (result,) = resample(ragged, axes, mode="bilinear" if axes == 2 else "linear")
    size = np.array(attrs["output_size"], np.int32)
    return [x, size], {"scales": [0.0, 0.0]} if axes == 2 else {}, [result]


@of("ops-cv/image/upsample_bicubic2d_grad", mode="bicubic", takes_scales=True)
@of("ops-cv/image/upsample_bicubic2d_aa_grad", mode="bicubic", antialias=True)
@of("ops-cv/image/upsample_bilinear2d_aa_backward", mode="bilinear", antialias=True)
@of("ops-cv/image/upsample_bilinear2d_grad", mode="bilinear")
@of("ops-cv/image/upsample_nearest2d_grad", mode="nearest")
@of("ops-cv/image/upsample_nearest_exact2d_grad", mode="nearest-exact")
@of("ops-cv/image/upsample_nearest3d_grad", mode="nearest", axes=3)
@of("ops-cv/image/upsample_nearest_exact3d_grad", mode="nearest-exact", axes=3)
@of("ops-cv/image/upsample_trilinear3d_backward", mode="trilinear", axes=3)
def resample_gradient(ragged, axes=2, takes_scales=False, **options):
    shape, size = image_sizes(ragged, axes)
    x = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
    gradient = normal(*shape[:2], *size, dtype=single)
    functional.interpolate(x, size, **options).backward(torch.from_numpy(wide(gradient)))
    scales = {"scales_h": shape[-2] / size[-2], "scales_w": shape[-1] / size[-1]}
    attrs = scales if takes_scales else {"input_size": shape, "output_size": size}
    return [gradient], attrs, [x.grad.numpy().astype(single)]


@of("ops-nn/rnn/gru")
def gru(ragged):
    batch, inputs, hidden = (5, 19, 37) if ragged else (16, 32, 64)
    x, state = normal(4, batch, inputs, dtype=single), normal(batch, hidden, dtype=single)
    weights = [normal(rows, 3 * hidden, dtype=single, scale=0.2) for rows in (inputs, hidden)]
    biases = list(normal(2, 3 * hidden, dtype=single))
    states = [wide(state)]
    for step in x:
        (r1, z1, n1), (r2, z2, n2) = (
            np.split(values @ weight + bias, 3, 1)
            for values, weight, bias in zip((step, states[-1]), weights, biases, strict=True)
        )
        kept = sigmoid(z1 + z2)
        states.append((1 - kept) * np.tanh(n1 + sigmoid(r1 + r2) * n2) + kept * states[-1])
    result = np.array(states[1:], single)
    attrs = {"direction": "UNIDIRECTIONAL", "is_training": True}
    return [x, *weights, *biases, None, state], attrs, [result, *[result.shape] * 5]


@of("ops-nn/rnn/dynamic_rnn")
@of("ops-nn/rnn/dynamic_rnnv2", splits_weights=True)
def lstm(ragged, splits_weights=False):
    batch, inputs, hidden = (5, 19, 37) if ragged else (16, 32, 64)
    x, bias = normal(4, batch, inputs, dtype=single), normal(4 * hidden, dtype=single)
    weight = normal(inputs + hidden, 4 * hidden, dtype=single, scale=0.2)
    state, cell = start = normal(2, batch, hidden, dtype=single)
    states = []
    for step in x:
        i, j, f, o = np.split(np.c_[wide(step), state] @ weight + bias, 4, 1)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(j)
        states.append(state := sigmoid(o) * np.tanh(cell))
    result = np.array(states, single)
    weights = np.split(weight, [inputs]) if splits_weights else [weight]
    return [x, *weights, bias, None, *start[:, None]], {}, [result, *[result.shape] * 7]
