#!/bin/sh
# Starts opkit's installer on a Python that is new enough.
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd) || exit 1
for python in "${OPKIT_PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python3.10 python3.9; do
    if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
        exec "$python" -I -B @ARGUMENTS@ "$@"
    fi
done
echo "error: the installer needs Python 3.9 or later; put it on PATH or set OPKIT_PYTHON" >&2
exit 1
