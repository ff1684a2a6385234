"""CANN's header paths, and the header of opkit's runtime that stands in for each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*[<"]([\w/+-]+\.h(?:pp)?)[>"]')


def _opbase(*names: str) -> str:
    """opbase's headers are reached through several include folders."""
    return " ".join(f"{folder}{name}" for name in names for folder in ("", "op_host/", "op_common/op_host/"))


# By stand-in, patterns for the paths; the first match counts. "" is for what the prelude already holds.
HOST = {
    "opkit/host/template_argument.h": "*tiling/template_argument.h",
    "opkit/host/log.h": "log/log.h op_common/log/log.h log/error_code.h err_msg.h base/err_msg.h *slog.h"
    " *[ad]log_pub.h *log_types.h error_manager/error_manager.h",
    "opkit/host/acl.h": "acl/acl.h acl/acl_base.h acl/acl_rt.h",
    "opkit/host/math_util.h": _opbase("util/math_util.h"),
    "opkit/host/const_util.h": _opbase("util/const_util.h"),
    "opkit/host/platform_util.h": _opbase("util/platform_util.h"),
    "opkit/host/float16.h": _opbase("util/fp16.h", "util/bfloat16.h"),
    "opkit/host/shape_util.h": _opbase(
        "util/shape_util.h", "infershape_elewise_util.h", "infershape_broadcast_util.h"
    ),
    "opkit/host/reduce_util.h": _opbase("infershape_reduce_util.h"),
    "opkit/host/tiling_util.h": _opbase("tiling_base_util.h"),
    "opkit/host/tiling_base.h": _opbase("tiling_base_class.h"),
    "opkit/host/overflow.h": "*utils/extern_math_util.h",
    "opkit/host/prototype.h": "graph/operator_reg.h",
    "opkit/host/atvoss.h": "*atvoss/elewise/elewise_tiling.h *atvoss/broadcast/broadcast_tiling.h",
    "opkit/glue/library_structs.h": "kernel_tiling/kernel_tiling.h",
    "": "register/*.h exe_graph/runtime/*.h runtime/*.h graph/*.h platform/*.h tiling/platform/*.h securec.h"
    " utils/tiling/platform/*.h external/*.h aclnn/opdev/platform.h " + _opbase("util/opbase_export.h"),
    "opkit/host/matmul_tiling.h": "tiling/*.h lib/*_tiling.h lib/tiling_api.h adv_api/*.h tiling_api.h",
}
MATMUL_HEADERS = (
    "lib/matmul_intf.h",
    "lib/matmul/matmul_intf.h",
    "adv_api/matmul_intf.h",
    "adv_api/matmul/matmul_intf.h",
)
KERNEL = {
    "opkit/matmul/interface.h": " ".join(MATMUL_HEADERS),
    "opkit/glue/kernel_opbase.h": "*op_kernel/math_util.h *op_kernel/platform_util.h",
    "": "kernel_*.h *tiling/template_argument.h graph/c_types.h securec.h lib/*.h adv_api/*.h basic_api/*.h"
    " impl/*.h simt_api/*.h micro_api/*.h reg_compute/*.h math/*.h pad/*.h activation/*.h utils/std/*.h"
    " utils/init_global_memory.h utils/debug/asc_printf.h acl/acl.h register/*.h platform/platform_info.h"
    " tiling/tiling_api.h",
}
DIRECT_TILING = "opkit/direct/tiling.h"
# The prelude holds what launchers take from ACL too.
DIRECT = {
    DIRECT_TILING: "tiling/tiling_api.h *tiling/platform/*.h"
    " adv_api/*tiling*.h lib/*tiling*.h register/tilingdata_base.h",
    "opkit/direct/host_floats.h": "opdev/fp16_t.h opdev/bfloat16.h",
    **KERNEL,
    "": KERNEL[""] + " acl/*.h cpu_debug_launch.h",
}
AICPU = {
    "opkit/aicpu/kernel.h": "cpu_*.h",
    "opkit/aicpu/status.h": "status.h utils/status.h",
    "opkit/aicpu/log.h": "log.h utils/log.h cust_cpu_utils.h",
    "opkit/aicpu/util.h": "kernel_util.h utils/kernel_util.h",
    "": "securec.h",
}


def has_stand_in(path: str, table: Mapping[str, str]) -> bool:
    return _stand_in(path, tuple(table.items())) is not None


def stand_ins(texts: Iterable[str], table: Mapping[str, str]) -> dict[str, bytes]:
    """A one-line header for each CANN path that these sources include."""
    patterns = tuple(table.items())
    paths = sorted({path for text in texts for path in _INCLUDE.findall(text)})
    return {path: header for path in paths if (header := _stand_in(path, patterns)) is not None}


@cache
def _stand_in(path: str, table: tuple[tuple[str, str], ...]) -> bytes | None:
    for header, patterns in table:
        if not path.startswith("/") and any(fnmatchcase(path, pattern) for pattern in patterns.split()):
            return f'#include "{header}"\n'.encode() if header else b""
    return None
