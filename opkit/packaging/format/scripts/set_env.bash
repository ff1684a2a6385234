# Source this file to put the vendor first on CANN's search paths.
opkit_vendor=@FOLDER@
# Bash knows where this file is, so there the vendor may have been moved.
[ -z "${BASH_SOURCE:-}" ] || opkit_vendor=$(CDPATH= cd -- "$(dirname -- "$BASH_SOURCE")/.." && pwd)

opkit_put_first() {
    opkit_list=$1 opkit_rest=$2:
    while [ -n "$opkit_rest" ]; do
        opkit_entry=${opkit_rest%%:*} opkit_rest=${opkit_rest#*:}
        case $opkit_entry in "" | "$1" | "$1/") ;; *) opkit_list=$opkit_list:$opkit_entry ;; esac
    done
    printf '%s' "$opkit_list"
}

ASCEND_CUSTOM_OPP_PATH=$(opkit_put_first "$opkit_vendor" "${ASCEND_CUSTOM_OPP_PATH:-}")
LD_LIBRARY_PATH=$(opkit_put_first "$opkit_vendor/op_api/lib" "${LD_LIBRARY_PATH:-}")
export ASCEND_CUSTOM_OPP_PATH LD_LIBRARY_PATH
unset -f opkit_put_first
unset opkit_vendor
