"""One action for each run of the kernel compiler."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from opkit.actions.graph import THREADS, THREADS_OR_ZERO, WORK, Action, Input, Output, Trace
from opkit.cann.compiler import folder_markers
from opkit.cann.kernel_options import RELOCATABLE, TEMPLATE_INPUT, SortedOptions, sort_options
from opkit.cann.toolkit import Toolkit
from opkit.model.errors import OpkitError
from opkit.model.kernels import Kernel, KernelOptions
from opkit.model.ops_info import ops_info
from opkit.model.units import UNITS
from opkit.packaging.format import layout
from opkit.packaging.format.indexes import RELOCATABLE_SUFFIX, CompiledKernel, read_compiled_kernel
from opkit.packaging.format.metadata import ops_info_json
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import KERNEL_ROOT, Plan, PlannedOperator

# Newer compilers load this vendor's tiling alone, if the adapter is <OpType>.py in a folder beside it.
_VENDOR = "customize"
_OPP = "opp"
_NO_SUCH_KEYS = "None of the given tiling keys are in the supported list"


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
    asked = sort_options(operator)
    adapter_name = f"dynamic/{operator.op_type}.py"
    shared: dict[str, Input] = {
        **{name: plan.files[name] for name in plan.closure([operator.kernel_entry])},
        # CANN finds its own operators only where there is a folder of vendors.
        **folder_markers([*searched_folders(operator), f"{_OPP}/vendors"]),
        adapter_name: adapter,
        f"{_VENDOR}/{layout.ops_info_file(operator.unit)}": ops_info_json(
            {operator.op_type: ops_info(operator.signature)}
        ),
    }
    if tiling:
        shared[f"{_VENDOR}/{layout.TILING_LINK}"] = tiling
    environment = {
        "ASCEND_CUSTOM_OPP_PATH": f"{WORK}/{_VENDOR}",
        # The tiling classes of an installed vendor, often an older build of this one, would replace ours.
        "ASCEND_OPP_PATH": f"{WORK}/{_OPP}",
        "BUILD_KERNEL_SRC": f"{WORK}/{operator.kernel_entry}",
    }
    if options.ccache:
        # In the key, because CANN calls its compiler differently when this is set.
        environment["ASCENDC_CCACHE_EXECUTABLE"] = options.ccache
    # Left alone, each run starts up to 64 compilers of its own, or in older releases only one.
    tuning = {"TILINGKEY_PARALLEL_JOB": THREADS}
    if toolkit.has_older_job_variable:
        # Here 1 would mean all cores.
        tuning["ASCENDC_PAR_COMPILE_JOB"] = THREADS_OR_ZERO
    links = {f"{_OPP}/{path.name}": str(path) for path in toolkit.opp_without_vendors}
    selection = _selection_arguments(operator, asked, toolkit) + _debug_arguments(asked, options)
    actions = []
    for kernel, settings, further in _runs(operator, asked, toolkit):
        command = [
            str(driver),
            f"{WORK}/{adapter_name}",
            f"--main_func={operator.signature.op_interface}",
            f"--input_param={WORK}/parameters.json",
            f"--soc_version={soc}",
            f"--output={WORK}/out",
        ]
        if settings.impl_mode:
            command.append(f"--impl_mode={settings.impl_mode}")
        if settings.key_mode is not None:
            command.append(f"--simplified_key_mode={settings.key_mode}")
        # One entry a call: the exit status tells only of the last.
        parameters = json.dumps(kernel.parameters(operator.op_type), indent=2).encode()
        actions.append(
            Action(
                f"kernel {kernel.name} ({operator.unit})",
                [*command, "--op_mode=dynamic", *selection, *further],
                {**shared, "parameters.json": parameters},
                [f"out/{kernel.name}.o", f"out/{kernel.name}.json", "out/"],
                toolkit.tools,
                environment,
                tuning,
                check=partial(_check, operator),
                kind="kernel",
                cost=30,
                links=links,
                nothing_to_do=_NO_SUCH_KEYS if asked.tiling_keys else "",
                trace=Trace.DEVICE,
                inner_options=toolkit.expand(asked.compiler),
            )
        )
    return actions


def searched_folders(operator: PlannedOperator) -> list[str]:
    """The folders of the plan on a kernel's include path. CANN's adapter adds the first by itself."""
    return [f"{KERNEL_ROOT}/common", *operator.kernel_include_folders]


def omissions(operator: PlannedOperator, toolkit: Toolkit) -> Iterator[str]:
    """What is not compiled of an operator, for the build's description."""
    asked = sort_options(operator)
    if asked.tiling_keys:
        yield f"Of {operator.name}, only the tiling keys that --tiling_key names are built"
    if asked.relocatable and not toolkit.driver_has(RELOCATABLE):
        yield f"The relocatable kernels of {operator.name} are not built: this CANN has none"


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


def kernel_name(action: Action) -> str:
    return os.path.basename(action.outputs[0]).removesuffix(".o")


def _runs(
    operator: PlannedOperator, asked: SortedOptions, toolkit: Toolkit
) -> Iterator[tuple[Kernel, KernelOptions, list[str]]]:
    """Each with the arguments that only it gets."""
    for kernel, settings in operator.compilations():
        yield kernel, settings, []
        if asked.relocatable and toolkit.driver_has(RELOCATABLE):
            entry = {**kernel.entry, "bin_filename": kernel.name + RELOCATABLE_SUFFIX}
            yield replace(kernel, entry=entry), settings, list(dict.fromkeys(asked.relocatable))


def _check(operator: PlannedOperator, files: Mapping[str, Path]) -> None:
    compiled_kernels(operator, files)


def _selection_arguments(operator: PlannedOperator, asked: SortedOptions, toolkit: Toolkit) -> list[str]:
    arguments = []
    if asked.tiling_keys:
        arguments.append(f"--tiling_key={','.join(map(str, sorted(asked.tiling_keys)))}")
    if asked.template_input:
        if not toolkit.driver_has(TEMPLATE_INPUT):
            raise OpkitError(
                f"{operator.name} has the kernel option {TEMPLATE_INPUT}, which {toolkit.describe()} lacks",
                "Remove the option to build all of the template's kernels, or use a newer CANN.",
            )
        arguments.append(f"{TEMPLATE_INPUT}={asked.template_input}")
    return arguments


def _debug_arguments(asked: SortedOptions, options: BuildOptions) -> list[str]:
    # The sanitizer needs line numbers, and does not work at -O0.
    settings = ["sanitizer", "ccec_g"] if options.sanitize else ["ccec_g", "ccec_O0"] if options.debug else []
    joined = ",".join(dict.fromkeys(settings + asked.debug_settings))
    return [f"--op_debug_config={joined}"] if joined else []
