"""What a vendor may be called."""

import re

from opkit.model.errors import UsageError

# The name stands in a comma list, a colon list and the name of a Python package's folder.
VENDOR_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")


def check_vendor_name(name: str, *, is_new: bool = False) -> None:
    """Vendors that other tools made may have a dot, which graph mode cannot import."""
    if not VENDOR_NAME.fullmatch(name) or name == "config.ini" or (is_new and "." in name):
        raise UsageError(f"{name!r} cannot be a vendor's name", "Use up to 100 letters, digits, _ and -.")
