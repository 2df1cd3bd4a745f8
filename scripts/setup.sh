# shellcheck shell=bash
# Set-up that ./demo and ./check share. Source it from the top of the tree.

BUILD_PACKAGES=(
    gcc libc6-dev make autoconf automake pkg-config gdb
    libdwarf-dev libelf-dev libyaml-dev libjansson-dev libiberty-dev libmd-dev libzstd-dev
    libmpack-dev intel-opencl-icd libigc-dev libigdfcl-dev ocl-icd-opencl-dev opencl-headers
    libarchive-dev liblz4-dev spirv-headers python3-pyopencl python3-venv
)
# shellcheck disable=SC2034 # for ./check
CHECK_PACKAGES=(
    "${BUILD_PACKAGES[@]}"
    libcmocka-dev python3-pytest python3-pytest-xdist python3-pexpect clinfo llvm libigc-tools
    pocl-opencl-icd libegl1 python3-pyelftools spirv-tools python3-jsonschema
    python3-pytest-timeout python3-ipykernel python3-jupyter-client
    chromium groff-base clang lld lld-19 libclang-rt-dev clang-format clang-tidy shellcheck
)

say() {
    printf '==> %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

install_packages() {
    command -v apt-get >/dev/null ||
        die "this script sets up Debian and Ubuntu; docs/building.md has the steps for other systems"
    local package missing=() sudo=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing with apt: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || die "run this as root, or install sudo"
        sudo=(sudo)
    fi
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints a Python for which numba-dpex has wheels.
find_numba_python() {
    local python
    for python in /usr/bin/python3 python3 python3.11 python3.10 python3.9; do
        if "$python" -c '
import ensurepip, platform, sys
sys.exit(not ((3, 9) <= sys.version_info[:2] <= (3, 11) and platform.machine() == "x86_64"))
' 2>/dev/null; then
            command -v "$python"
            return
        fi
    done
    return 1
}

# Usage: install_requirements PYTHON FILE WHAT. Fills .venv, once for each version of the file.
install_requirements() {
    local stamp=.venv/installed-${2//\//-}
    cmp -s "$2" "$stamp" && return
    say "Installing with pip, into .venv: $3 ($2)"
    [ -x .venv/bin/pip ] || "$1" -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check -r "$2"
    cp "$2" "$stamp"
}

install_numba() {
    install_requirements "$1" samples/requirements.txt "numba-dpex and Intel's runtime, 2.8 GB"
}

install_triton() {
    install_requirements "$1" samples/triton-requirements.txt "Intel's Triton, 0.5 GB"
}

# Usage: install_conda NAME PACKAGE... Fills .conda/NAME, for versions that Debian does not have.
# Fails if that cannot be done.
install_conda() {
    local stamp=.conda/$1/installed
    [ "$(cat "$stamp" 2>/dev/null)" != "${*:2}" ] || return 0
    command -v micromamba >/dev/null || return
    say "Installing from conda-forge, into .conda/$1: ${*:2}"
    rm -rf ".conda/$1"
    micromamba create --quiet --yes --prefix "$PWD/.conda/$1" --channel conda-forge "${@:2}" ||
        { rm -rf ".conda/$1" && return 1; }
    echo "${*:2}" >"$stamp"
}

# Fills .conda/torch with PyTorch for the CPU, which PyPI has only with gigabytes of CUDA, and Triton.
install_torch() {
    local stamp=.conda/torch/installed-triton
    install_conda torch python=3.11 'pytorch=2.7.1=cpu_generic*' 'numpy<2' pip pytest || return
    cmp -s samples/triton-requirements.txt $stamp && return
    .conda/torch/bin/python -m pip install --quiet --disable-pip-version-check \
        -r samples/triton-requirements.txt && cp samples/triton-requirements.txt $stamp
}

# Usage: configure_in FOLDER [CONFIGURE-OPTION...]
configure_in() {
    local folder=$1
    shift
    say "Building in $folder/"
    [ -x configure ] || autoreconf --install 2> >(grep -v ': installing ' >&2)
    mkdir -p "$folder"
    if [ ! -f "$folder/Makefile" ] || [ "$(cat "$folder/options" 2>/dev/null)" != "$*" ]; then
        [ ! -f "$folder/Makefile" ] || make -s -C "$folder" clean >/dev/null
        (cd "$folder" && ../configure --quiet "$@")
        echo "$*" >"$folder/options"
    fi
}

# Usage: build FOLDER [CONFIGURE-OPTION...]
build() {
    configure_in "$@"
    make -s -j"$(nproc)" -C "$1" >/dev/null
}
