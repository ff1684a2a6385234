"""The folders of a toolkit in which compilers look for headers. A given release has only some of them."""

import platform

ARCH_FOLDER = "{arch}-linux"

_HOST = """
    include include/aclnn include/external include/exe_graph include/tiling include/toolchain
    include/op_common include/op_common/op_host include/experiment/platform include/experiment/runtime
    include/experiment/msprof include/experiment/datagw/aicpu/common include/experiment include/aicpu
    pkg_inc pkg_inc/base pkg_inc/runtime pkg_inc/runtime/runtime pkg_inc/profiling pkg_inc/aicpu
    pkg_inc/op_common pkg_inc/op_common/op_host include/ascendc ascendc/include ascendc/include/highlevel_api
    include/experiment/metadef include/experiment/slog include/experiment/hccl/external
    include/experiment/cce runtime/pkg_inc runtime/pkg_inc/profiling asc/include compiler/tikcpp/include
    include/base include/base/context_builder include/platform include/ge include/aclnn_kernels
    include/aclnn/opdev include/experiment/metadef/common/util include/ascendc/basic_api
    ascendc/include/highlevel_api/tiling ascendc/include/highlevel_api/impl
    ascendc/include/basic_api/interface ascendc/include/basic_api/impl
"""
_AICPU = """
    pkg_inc/aicpu_common/context pkg_inc/aicpu_common/context/common pkg_inc/aicpu_common/context/cpu_proto
    pkg_inc/aicpu_common/context/utils pkg_inc/aicpu_common/context/cust_op
    include/aicpu_common/context include/aicpu_common/context/common include/aicpu_common/context/cpu_proto
    include/aicpu_common/context/utils include/aicpu_common/context/cust_op
    opp/built-in/op_impl/aicpu/aicpu_kernel/inc
"""
_KERNEL = """
    ascendc/act asc/impl/adv_api asc/impl/basic_api asc/impl/c_api asc/impl/basic_api/reg_compute
    asc/impl/simt_api asc/impl/utils asc asc/include asc/include/adv_api asc/include/basic_api
    asc/include/aicpu_api asc/include/c_api asc/include/basic_api/reg_compute asc/include/simt_api
    asc/include/utils include include/ascendc tikcpp tikcpp/tikcfw tikcpp/tikcfw/impl tikcpp/tikcfw/interface
"""


def _in_both_places(table: str) -> tuple[str, ...]:
    return tuple(place for folder in table.split() for place in (folder, f"{ARCH_FOLDER}/{folder}"))


HOST_FOLDERS = _in_both_places(_HOST)
"""opkit puts these on the host compiler's path."""
AICPU_FOLDERS = _in_both_places(_AICPU) + HOST_FOLDERS
KERNEL_FOLDERS = _in_both_places(_KERNEL)
"""CANN's kernel compiler searches these by itself."""


def host_architecture() -> str:
    machine = platform.machine().lower()
    return {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
