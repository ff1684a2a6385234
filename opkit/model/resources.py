"""Where opkit's own data folders are."""

import json
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent.parent


def data_folder(name: str) -> Path:
    """`schemas` or `cookiecutters`: inside the package when installed, beside it in a checkout."""
    installed = PACKAGE / name
    return installed if installed.is_dir() else PACKAGE.parent / name


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((data_folder("schemas") / f"{name}.schema.json").read_bytes())
    return schema
