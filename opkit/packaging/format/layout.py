"""Where CANN looks for each file of a vendor. Names are relative to `vendors/<vendor>/`."""

from __future__ import annotations

from opkit.plan.records import HOST_ROOT

TBE = "op_impl/ai_core/tbe"
KERNELS = f"{TBE}/kernel"
OPS_INFO = f"{TBE}/config"
API_LIBRARY = "op_api/lib/libcust_opapi.so"
API_HEADERS = "op_api/include"
TILING_LINK = f"{TBE}/op_tiling/liboptiling.so"
PROTO_HEADERS = "op_proto/inc"
ALL_PROTOTYPES = f"{PROTO_HEADERS}/op_proto.h"
SUPPORTED_OPS = "framework/tensorflow/npu_supported_ops.json"
AICPU_CONFIG = "op_impl/cpu/config/cust_aicpu_kernel.json"
AICPU_LIBRARIES = "op_impl/cpu/aicpu_kernel/impl"
VERSION_INFO = "version.info"
HOST_LIBRARIES = ("op_api/", "op_proto/", f"{TBE}/op_tiling/")
"""The folders whose libraries run on the host and not on the device."""

MANIFEST = "opkit-manifest.json"
SOURCE_FOLDER = "source"
"""What only the build of a source package reads."""

SET_ENV = "bin/set_env.bash"
UNINSTALL_SCRIPT = "scripts/uninstall.sh"
UNINSTALLER = "scripts/uninstall.pyz"
RECEIPT = "scripts/installed.json"
WRITTEN_BY_INSTALLER = (SET_ENV, UNINSTALL_SCRIPT, UNINSTALLER, RECEIPT)


def tiling_library(architecture: str) -> str:
    return f"{TBE}/op_tiling/lib/linux/{architecture}/libcust_opmaster_rt2.0.so"


def proto_library(architecture: str) -> str:
    return f"op_proto/lib/linux/{architecture}/libcust_opsproto_rt2.0.so"


def ops_info_file(unit: str) -> str:
    return f"{OPS_INFO}/{unit}/aic-{unit}-ops-info.json"


def impl_folder(vendor: str) -> str:
    return f"{TBE}/{vendor}_impl"


def adapter_file(vendor: str, op_file: str) -> str:
    return f"{impl_folder(vendor)}/dynamic/{op_file}.py"


def kernel_folder(unit: str, op_file: str) -> str:
    return f"{KERNELS}/{unit}/{op_file}"


def index_folder(unit: str) -> str:
    return f"{KERNELS}/config/{unit}"


def kernel_index(unit: str) -> str:
    return f"{index_folder(unit)}/binary_info_config.json"


def source_file(vendor: str, name: str) -> str:
    """Where a file of the plan lies. Kernel sources are where graph mode compiles them from."""
    return f"{SOURCE_FOLDER if name.startswith(f'{HOST_ROOT}/') else impl_folder(vendor)}/{name}"
