#!/bin/sh
# opkit package, format @FORMAT@. The checksum covers all that follows its line.
sha256="@SHA256@"
{ # One block, so that a file cut short is a syntax error.
skip="@SKIP@"
label=@LABEL@
self=$0
unset CDPATH GZIP TAR_OPTIONS

fail() { printf 'error: %s\n' "$1" >&2; exit "${2:-1}"; }

after_line() {
    lines=$1; shift
    { while [ "$lines" -gt 0 ]; do read -r line; lines=$((lines - 1)); done; "$@"; } <"$self"
}

check() {
    if command -v sha256sum >/dev/null; then
        [ "$(after_line 3 sha256sum)" = "$sha256  -" ]
    else
        after_line "$skip" gzip -t
    fi || fail "$self is damaged or cut short; copy it again"
}

unpack() {
    case $1 in /*) folder=$1 ;; *) folder=./$1 ;; esac
    command -p mkdir -p "$folder" && after_line "$skip" gzip -dc | (cd "$folder" && tar -xof -) ||
        fail "cannot unpack into $1"
}

# Replaces and removes only what an earlier extraction wrote, and nobody has changed since.
extract_into() {
    case $1 in /*) top=$1 ;; *) top=./$1 ;; esac
    record=installer/extracted.cksum
    if [ -d "$top" ]; then
        after_line "$skip" gzip -dc | tar -tf - | while IFS= read -r name; do
            path=$name
            while [ "$path" != "${path%/*}" ]; do
                path=${path%/*}
                [ ! -e "$top/$path" ] && [ ! -L "$top/$path" ] || [ -d "$top/$path" ] || in_the_way "$path"
            done
            [ ! -e "$top/$name" ] && [ ! -L "$top/$name" ] || is_extracted "$name" || in_the_way "$name"
        done || exit
        [ ! -f "$top/$record" ] || while read -r _ _ name; do
            case /$name/ in */../*) ;; *) ! is_extracted "$name" || rm -f "$top/$name" ;; esac
        done <"$top/$record"
    fi
    unpack "$top"
    after_line "$skip" gzip -dc | tar -tf - | (cd "$top" && tr '\n' '\0' | xargs -0 cksum >"$record")
}

is_extracted() {
    [ -f "$top/$1" ] && [ ! -L "$top/$1" ] && grep -qsxF -e "$(cksum <"$top/$1") $1" "$top/$record"
}

in_the_way() { fail "extracting would overwrite $top/$1; move it away, or name another folder"; }

usage() {
    printf '%s\n' "$label" "" "Usage: sh $self [OPTION]..." \
        "  --install-path=DIR  install to DIR/vendors/ and not into CANN's own tree" \
        "  --install-for-all   let every user read the vendor, whatever the umask" \
        "  --force             install although operators or edits would be lost, or the machine does not match" \
        "  --binary-only       install none of a source package's sources" \
        "  --dry-run           say what would be done, and do nothing" \
        "  --uninstall         remove this package's vendor" \
        "  --toolkit=DIR       the CANN toolkit to build with and install into" \
        "  --jobs=N            compilers to run at once, for a source package" \
        "  --quiet             print only warnings, errors and the result" \
        "  --extract=DIR       unpack into DIR; add --noexec to stop there" \
        "  --noexec            do not install" \
        "  --info, --list, --check, --tar ARG...  describe, list, verify, or run tar on the archive"
}

extract= noexec= left=$#
while [ "$left" -gt 0 ]; do
    argument=$1; shift; left=$((left - 1))
    case $argument in
    -h | --help) usage; exit 0 ;;
    --info) printf '%s\n' "$label" "SHA-256: $sha256"; exit 0 ;;
    --check) check; echo "All good."; exit 0 ;;
    --list) check; after_line "$skip" gzip -dc | tar -tvf -; exit ;;
    --tar)
        [ "$left" -gt 0 ] || fail "--tar needs arguments, such as: --tar tvf" 2
        check; mode=$1; shift
        after_line "$skip" gzip -dc | tar "$mode" - "$@"; exit ;;
    --noexec) noexec=1 ;;
    --extract=?*) extract=${argument#*=} ;;
    --extract | --extract=)
        [ "$left" -gt 0 ] && [ -n "$1" ] && [ "$argument" = --extract ] || fail "--extract needs a folder" 2
        extract=$1; shift; left=$((left - 1)) ;;
    --nox11 | --noprogress) ;;
    *) set -- "$@" "$argument" ;;
    esac
done
# A shell leaves the tilde of --extract=~/x alone.
case $extract in "~" | "~/"*) extract=$HOME${extract#?} ;; esac

check
[ -z "$extract" ] || extract_into "$extract"
[ -z "$noexec" ] || exit 0

work=$(mktemp -d "${TMPDIR:-/tmp}/opkit.XXXXXX") || fail "cannot make a temporary folder; set TMPDIR"
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT HUP TERM
unpack "$work"
sh "$work/install.sh" "$@"
exit
}
