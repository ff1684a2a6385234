"""A strategy for the right-hand side of `--expr`."""

from hypothesis import strategies as st

from opkit.scaffold.expression.functions import FUNCTIONS

FORMS = [
    *(f"({{}} {operator} {{}})" for operator in "+-*/+-*/"),
    *(f"({{}}) ** {power}" for power in (2, 5, -1, 0.5, 1.5)),
    "(-{})",
    "({} < {})",
    "where({} >= {}, {}, {})",
    *(
        f"{name}({', '.join('{}' for _ in function.parameters.split())})"
        for name, function in FUNCTIONS.items()
    ),
]


@st.composite
def formulas(draw, depth=3):
    if depth == 0 or (depth < 3 and draw(st.integers(0, 3)) == 3):
        return draw(st.sampled_from(["a", "b", "a", "b", "alpha", "2", "0.3", "pi"]))
    form = draw(st.sampled_from(FORMS))
    return form.format(*(draw(formulas(depth - 1)) for _ in range(form.count("{}"))))
