"""One action for each run of the kernel compiler."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from opkit.actions.graph import THREADS, WORK, Action, Input, Output
from opkit.cann.toolkit import Toolkit
from opkit.model.errors import OpkitError
from opkit.model.ops_info import ops_info
from opkit.model.units import UNITS
from opkit.packaging.format import layout
from opkit.packaging.format.indexes import CompiledKernel, read_compiled_kernel
from opkit.packaging.format.metadata import ops_info_json
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import KERNEL_ROOT, Plan, PlannedOperator


def kernel_actions(
    plan: Plan,
    operator: PlannedOperator,
    adapter: Output,
    tiling: Output | None,
    toolkit: Toolkit,
    options: BuildOptions,
) -> list[Action]:
    soc = UNITS[operator.unit].soc
    if not soc:
        raise OpkitError(f"opkit knows no chip name of {operator.unit} to give the kernel compiler")
    driver = toolkit.require("asc_opc")
    shared: dict[str, Input] = {
        **{name: plan.files[name] for name in plan.closure([operator.kernel_entry])},
        # On the include path, where ../x.h resolves only if the folder exists.
        f"{KERNEL_ROOT}/common/.keep": b"",
        adapter.name: adapter,
        f"vendor/{layout.ops_info_file(operator.unit)}": ops_info_json(
            {operator.op_type: ops_info(operator.signature)}
        ),
        **({f"vendor/{layout.TILING_LINK}": tiling} if tiling else {}),
    }
    environment = {
        "ASCEND_CUSTOM_OPP_PATH": f"{WORK}/vendor",
        "BUILD_KERNEL_SRC": f"{WORK}/{operator.kernel_entry}",
        # In the key, because CANN calls its compiler differently when this is set.
        **({"ASCENDC_CCACHE_EXECUTABLE": options.ccache} if options.ccache else {}),
    }
    # Left alone, each run starts up to 64 compilers of its own.
    tuning = {"TILINGKEY_PARALLEL_JOB": THREADS}
    actions = []
    for kernel, settings in operator.compilations():
        command = [
            str(driver),
            f"{WORK}/{adapter.name}",
            f"--main_func={operator.signature.op_interface}",
            f"--input_param={WORK}/parameters.json",
            f"--soc_version={soc}",
            f"--output={WORK}/out",
            *[f"--impl_mode={settings.impl_mode}"] * bool(settings.impl_mode),
            *[f"--simplified_key_mode={settings.key_mode}"] * (settings.key_mode is not None),
            "--op_mode=dynamic",
            *_debug_arguments(options),
        ]
        actions.append(
            Action(
                f"kernel {kernel.name} ({operator.unit})",
                command,
                # One entry a call: the exit status tells only of the last.
                {
                    **shared,
                    "parameters.json": json.dumps(kernel.parameters(operator.op_type), indent=2).encode(),
                },
                [f"out/{kernel.name}.o", f"out/{kernel.name}.json", "out/"],
                toolkit.tools,
                environment,
                tuning,
                check=partial(_check, operator),
                kind="kernel",
                cost=30,
            )
        )
    return actions


def compiled_kernels(operator: PlannedOperator, files: Mapping[str, Path]) -> list[CompiledKernel]:
    """The kernels among one run's outputs. A run may add a deterministic twin."""
    stems = sorted(name[:-2] for name in files if name.endswith(".o") and name.count("/") == 1)
    return [
        read_compiled_kernel(
            operator.op_type, operator.signature.op_file, files[f"{stem}.json"], files[f"{stem}.o"]
        )
        for stem in stems
        if f"{stem}.json" in files
    ]


def _check(operator: PlannedOperator, files: Mapping[str, Path]) -> None:
    compiled_kernels(operator, files)


def _debug_arguments(options: BuildOptions) -> list[str]:
    # The sanitizer needs line numbers, and does not work at -O0.
    settings = "sanitizer,ccec_g" if options.sanitize else "ccec_g,ccec_O0" if options.debug else ""
    return [f"--op_debug_config={settings}"] if settings else []
