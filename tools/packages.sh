# shellcheck shell=sh
# Sourced by scripts that need system packages, which they name as Debian and Ubuntu do.

package_is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# need_packages PACKAGE...
# Installs those that are missing, after saying which. Where there is no apt it lists them and goes
# on, for they may be there under other names. With KEEL_NO_INSTALL set it only lists them.
need_packages() (
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This needs your system's versions of these Debian packages: $*" >&2
        return 0
    fi
    missing=
    for package; do
        package_is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    if [ -n "${KEEL_NO_INSTALL:-}" ]; then
        echo "Going on without these packages:$missing" >&2
        return 0
    fi
    as_root=
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "Run this as root, then try again: apt-get install$missing" >&2
            return 1
        fi
        as_root=sudo
    fi
    echo "Installing with ${as_root:+sudo }apt-get:$missing" >&2
    apt="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300"
    # One unreachable source fails the update, though the others may have all that we need.
    $apt update >&2 || true
    # shellcheck disable=SC2086 # A list of words.
    output=$($apt -y --no-install-recommends install $missing 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
)
