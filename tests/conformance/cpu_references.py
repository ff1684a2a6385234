"""NumPy references and calls for upstream operators, beside those of cpu-candidates.tsv. All are model-labelled."""

# ruff: noqa: E501

from dataclasses import dataclass, field

import numpy as np

from opkit.testing import Values

SHAPES = ((16, 256), (1003,), (37, 129))
MATRICES = ((16, 256), (5, 67), (37, 129))
EVEN = ((16, 256), (5, 134), (37, 258))
RANK_4 = ((8, 2, 32, 32), (1, 1, 17, 59), (1, 37, 3, 43))


@dataclass(frozen=True)
class Spec:
    reference: object = ""
    """Empty for the table's own."""
    shapes: tuple = SHAPES
    inputs: dict = field(default_factory=dict)
    attrs: dict = field(default_factory=dict)
    dtype: str = "float32"
    absent: tuple = ()
    covers: str = ""
    """`broadcast` or `axis reduction`."""


def fixed(*values):
    return lambda rng, shape, dtype: np.array(values, dtype)


def positive_definite(rng, shape, dtype):
    root = rng.uniform(-1, 1, shape)
    return root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


def per_row(shape):
    return shape[-1:]


ONE = Values(0.5, 2, shape=(1,))
PER_TENSOR = Values(0.5, 2, shape=(3,))
ROW = Values(shape=per_row)
POSITIVE = (0.2, 4)
UNIT = (-0.9, 0.9)
SIGNS = Values(choices=(-1, 1))
SQUARES = ((16, 16), (5, 5), (3, 13, 13))


def rms_norm(x, gamma, epsilon):
    rstd = 1 / np.sqrt(np.mean(x * x, -1, keepdims=True) + epsilon)
    return x * rstd * gamma, rstd


def add_rms_norm(x1, x2, gamma, *, epsilon):
    return *rms_norm(x1 + x2, gamma, epsilon), x1 + x2


def layer_norm(x, gamma, beta, epsilon):
    mean = x.mean(-1, keepdims=True)
    rstd = 1 / np.sqrt(x.var(-1, keepdims=True) + epsilon)
    return (x - mean) * rstd * gamma + beta, mean, rstd


def deep_norm(x, gx, beta, gamma, *, alpha, epsilon):
    y, mean, rstd = layer_norm(alpha * x + gx, gamma, beta, epsilon)
    return mean, rstd, y


def swi_glu_grad(y_grad, x):
    gate, value = np.split(x, 2, -1)
    sigmoid = 1 / (1 + np.exp(-gate))
    return np.concatenate(
        [y_grad * value * sigmoid * (1 + gate * (1 - sigmoid)), y_grad * gate * sigmoid], -1
    )


def broadcasting(first, second):
    pairs = (((16, 256), (16, 256)), ((1003,), (1003,)), ((37, 129), (37, 129)), ((37, 129), (129,)))
    return Spec(shapes=tuple({first: a, second: b} for a, b in pairs), covers="broadcast")


def reduction(function):
    reference = f"np.{function}(x, axes, keepdims=bool(keepdims))"
    return Spec(
        reference,
        MATRICES,
        {"x": (0.9, 1.1)} if function == "prod" else {},
        {"axes": 1},
        covers="axis reduction",
    )


def each(expression, *lists, **inputs):
    """A foreach operator. In the expression, a, b and c are the lists' tensors and s is the tensor's scalar."""
    names = "abc"[: len(lists)] + "s" * ("scalars" in inputs)
    arguments = ", ".join([*lists, *["scalars"] * ("scalars" in inputs)])
    return Spec(f"[{expression} for {', '.join(names)}, in zip({arguments})]", inputs=inputs)


_NORM = {"shapes": MATRICES, "inputs": {"gamma": ROW}, "covers": "axis reduction"}
_MISH_GRAD = "(lambda t: grad * (t + x * (1 - t * t) * sigmoid(x)))(np.tanh(np.logaddexp(0, x)))"
_SMOOTH_L1 = "(lambda d: np.where(d < 1, 0.5 * d * d, d - 0.5))(np.abs(predict - label))"
_NONE = {"reduction": "none"}

# fmt: off
_MATH = {
    "examples/add_example": Spec(shapes=RANK_4),
    "conversion/circular_pad": Spec("np.pad(x, [(0, 0), (0, 0), (1, 2), (3, 1)], 'wrap')", ((2, 4, 16, 32), (1, 3, 7, 13), (2, 2, 19, 45)), {"paddings": fixed(0, 0, 0, 0, 1, 2, 3, 1)}),
    "conversion/diag_flat": Spec(shapes=((64,), (13,), (131,))),
    "conversion/diag_v2": Spec(shapes=((128, 128), (37, 37), (67, 129))),
    "conversion/fill_diagonal_v2": Spec("np.where(np.eye(*x.shape), fill_value, x)", ((64, 64), (37, 37), (67, 129)), {"fill_value": ONE}),
    "conversion/transpose_v2": Spec(shapes=((4, 16, 32), (3, 7, 13), (5, 19, 45)), inputs={"perm": fixed(0, 2, 1)}),
    "math/pows": Spec(inputs={"x2": fixed(3)}),
    "math/cholesky": Spec(shapes=SQUARES, inputs={"self": positive_definite}),
    "math/lin_space": Spec("np.linspace(start[0], stop[0], num[0])", inputs={"start": fixed(-3), "stop": fixed(5), "num": lambda rng, shape, dtype: np.array([np.prod(shape)], dtype)}),
}
_MATH_EXPERIMENTAL = {
    "conversion/clip_by_value_v2": Spec(inputs={"clip_value_min": fixed(-1), "clip_value_max": fixed(2)}),
    "conversion/concat_v2": Spec(shapes=MATRICES),
    "conversion/onehot": Spec(shapes=((256,), (13,), (1003,)), inputs={"x": (0, 7)}, attrs={"depth": 8}),
    "conversion/pack_v2": Spec(shapes=MATRICES),
    "conversion/transposev": Spec(shapes=MATRICES, inputs={"perm": fixed(1, 0)}),
    "conversion/tril": Spec(shapes=MATRICES),
    "conversion/triu": Spec(shapes=MATRICES),
    "math/arange": Spec("np.arange(start[0], end[0], step[0])", inputs={"start": fixed(0), "step": fixed(1), "end": lambda rng, shape, dtype: np.array([np.prod(shape)], dtype)}),
    "math/arg_max_with_value": Spec(shapes=MATRICES, attrs={"dimension": 1}, covers="axis reduction"),
    "math/arg_min_with_value": Spec(shapes=MATRICES, attrs={"dimension": 1}, covers="axis reduction"),
    "math/bias_add": Spec(shapes=MATRICES, covers="broadcast"),
    "math/cast": Spec("x", attrs={"dst_type": 0}),
    "math/cast_v2": Spec("x"),
    "math/complex_v3": Spec("real + 1j * imag"),
    "math/cross": Spec(shapes=((256, 3), (1, 3), (1003, 3))),
    "math/dot_v2": Spec(shapes=((4096,), (1003,), (4773,))),
    "math/expandv": Spec(shapes=((1, 67), (37, 1), (37, 67)), attrs={"shape": [37, 67]}, covers="broadcast"),
    "math/gcd": Spec(dtype="int32"),
    "math/lin_space_d": Spec("np.linspace(start[0], end[0], num[0])", inputs={"start": fixed(-3), "end": fixed(5), "num": lambda rng, shape, dtype: np.array([np.prod(shape)], dtype)}),
    "math/log_add_exp": broadcasting("x", "y"),
    "math/logdet": Spec(shapes=SQUARES, inputs={"self": positive_definite}),
    "math/masked_scale": Spec("self * mask * scale", inputs={"mask": (0, 1)}, attrs={"scale": 1.5}),
    "math/polar": Spec("input * np.exp(1j * angle)"),
    "math/range": Spec("np.arange(start[0], end[0], step[0])", inputs={"start": fixed(0), "step": fixed(1), "end": lambda rng, shape, dtype: np.array([np.prod(shape)], dtype)}),
    "math/real": Spec("input.real"),
    **{f"math/reduce_{name}_v2": reduction(name) for name in ("max", "min", "sum", "prod", "mean")},
    "math/roll": Spec(shapes=MATRICES, attrs={"shifts": [3], "dims": [1]}),
    "math/slogdet": Spec("tuple(np.linalg.slogdet(self))", SQUARES, {"self": positive_definite}),
    "math/tile": Spec(shapes=MATRICES, inputs={"multiples": fixed(2, 3)}),
    "math/trace_v2": Spec(shapes=((64, 64), (5, 5), (37, 37))),
}
_NN = {
    "examples/add_example": Spec(shapes=RANK_4),
    "activation/fatrelu_mul": Spec("(lambda u, v: np.where(u > threshold, u, 0) * v)(*np.split(input, 2, -1))", EVEN, {"threshold": ONE}),
    "activation/swi_glu_grad": Spec(swi_glu_grad, EVEN, {"y_grad": Values(shape=lambda shape: (shape[0], shape[1] // 2))}),
    "loss/cross_v2": Spec("np.cross(x1, x2)", ((256, 3), (1, 3), (1003, 3)), attrs={"dim": 1}),
    "loss/logit": Spec("np.log(input / (1 - input))", inputs={"input": (0.05, 0.95)}),
    "loss/logit_grad": Spec("dy / (x * (1 - x))", inputs={"x": (0.05, 0.95)}),
    "loss/mse_loss_grad_v2": Spec("2 * (predict - label) * dout", attrs=_NONE),
    "loss/mse_loss_v2": Spec("np.mean((input - target) ** 2)"),
    "loss/smooth_l1_loss": Spec(_SMOOTH_L1),
    "norm/add_rms_norm": Spec(add_rms_norm, **_NORM),
    "norm/deep_norm": Spec(deep_norm, MATRICES, {"gamma": ROW, "beta": ROW}, covers="axis reduction"),
    "norm/gemma_rms_norm": Spec(lambda x, gamma, epsilon: rms_norm(x, 1 + gamma, epsilon), **_NORM),
    "norm/inplace_add_rms_norm": Spec(add_rms_norm, **_NORM),
    "norm/layer_norm_v4": Spec(lambda x, _, gamma, beta, epsilon: layer_norm(x, gamma, beta, epsilon), MATRICES, {"normalized_shape": lambda rng, shape, dtype: np.array(shape[-1:], dtype), "gamma": ROW, "beta": ROW}, covers="axis reduction"),
    "norm/rms_norm": Spec(rms_norm, **_NORM),
}
_FOREACH = {
    **{name: Spec(inputs={"x": POSITIVE}) for name in ("log", "log2", "log10", "log1p", "sqrt", "reciprocal")},
    **{name: Spec(inputs={"x": UNIT}) for name in ("acos", "asin", "tan")},
    "erfc": each("erfc(a)", "x"),
    "add_list": each("a + alpha * b", "x1", "x2", alpha=ONE),
    "sub_list": each("a - alpha * b", "x1", "x2", alpha=ONE),
    "lerp_list": each("a + c * (b - a)", "x1", "x2", "weight"),
    "lerp_scalar": each("a + weight * (b - a)", "x1", "x2", weight=ONE),
    "addcmul_scalar": each("a + scalar * b * c", "x1", "x2", "x3", scalar=ONE),
    "addcdiv_scalar": each("a + scalar * b / c", "x1", "x2", "x3", scalar=ONE, x3=POSITIVE),
    **{f"addcmul_{kind}": each("a + s * b * c", "x1", "x2", "x3", scalars=PER_TENSOR) for kind in ("list", "scalar_list")},
    **{f"addcdiv_{kind}": each("a + s * b / c", "x1", "x2", "x3", scalars=PER_TENSOR, x3=POSITIVE) for kind in ("list", "scalar_list")},
}
for _name, _function in {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "pow": "power", "maximum": "maximum", "minimum": "minimum"}.items():
    _FOREACH.setdefault(f"{_name}_list", each(f"np.{_function}(a, b)", "x1", "x2", x1=POSITIVE, x2=POSITIVE))
    _FOREACH[f"{_name}_scalar"] = each(f"np.{_function}(a, scalar)", "x", x=POSITIVE, scalar=ONE)
    _FOREACH[f"{_name}_scalar_list"] = each(f"np.{_function}(a, s)", "x", x=POSITIVE, scalars=PER_TENSOR)
_NN_EXPERIMENTAL = {
    "activation/gelu_grad": Spec("(lambda t: dy * (0.5 * (1 + t) + 0.5 * x * (1 - t * t) * (2 / np.pi) ** 0.5 * (1 + 0.134145 * x * x)))(np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))"),
    "activation/log_softmax_grad": Spec("input_dy - np.exp(input_x) * input_dy.sum(-1, keepdims=True)", MATRICES, {"input_x": (-6, -1)}, covers="axis reduction"),
    "activation/log_softmax_v2": Spec(shapes=MATRICES, covers="axis reduction"),
    "activation/mish_grad": Spec(_MISH_GRAD, absent=("tanhx",)),
    "activation/mish_grad_v2": Spec(_MISH_GRAD, absent=("tanhx",)),
    "activation/prelu": Spec(covers="broadcast"),
    "activation/relu_grad_v3": Spec("np.where(x > 0, y, 0)"),
    "activation/sigmoid_grad": Spec("x * (1 - x) * y"),
    "activation/softmax_v2": Spec(shapes=MATRICES, attrs={"dim": 1}, covers="axis reduction"),
    "activation/swish_grad": Spec("grad * sigmoid(x) * (1 + x * (1 - sigmoid(x)))"),
    "foreach/foreach_div_scalar": _FOREACH["div_scalar"],
    "index/gather_elements_v3": Spec(shapes=MATRICES, inputs={"index": (0, 4)}, attrs={"dim": 1}),
    "loss/hinge_loss_grad": Spec("np.where(predict * target < 1, -target * grad_output, 0)", inputs={"target": SIGNS}),
    "loss/sigmoid_cross_entropy_with_logits_v2": Spec("weight * ((1 - target) * predict + (1 + (pos_weight - 1) * target) * np.logaddexp(0, -predict))", inputs={"target": (0, 1), "weight": POSITIVE, "pos_weight": POSITIVE}),
    "loss/soft_margin_loss": Spec("np.logaddexp(0, -target * self)", inputs={"target": SIGNS}, attrs={"reduction": 0}),
    "loss/soft_margin_loss_grad": Spec("-y * sigmoid(-x * y) * grad_out", inputs={"y": SIGNS}, attrs=_NONE),
    "loss/softmax_grad": Spec("y * (dy - (dy * y).sum(-1, keepdims=True))", MATRICES, {"y": (0, 0.1)}, covers="axis reduction"),
    "norm/fused_add_rms_norm": Spec(add_rms_norm, **_NORM),
}
# fmt: on

SPECS = {
    **{f"ops-math/{name}": spec for name, spec in _MATH.items()},
    **{f"ops-math/experimental/{name}": spec for name, spec in _MATH_EXPERIMENTAL.items()},
    **{f"ops-nn/{name}": spec for name, spec in _NN.items()},
    **{f"ops-nn/foreach/foreach_{name}": spec for name, spec in _FOREACH.items()},
    **{f"ops-nn/experimental/{name}": spec for name, spec in _NN_EXPERIMENTAL.items()},
    "ops-cv/examples/add_example": Spec(shapes=RANK_4),
}
