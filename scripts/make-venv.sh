#!/bin/sh
# Give .venv the Python that .python-version names, or the one in the first argument. Run from the project's root.
set -eu

fail() {
    echo "$*" >&2
    exit 1
}

# Prints nothing for a program that does not run, such as a pyenv shim for a version that is not installed.
version_of() {
    "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null || true
}

# A shim may hide a working Python further along PATH, so every entry is tried.
on_path() (
    IFS=:
    for folder in $PATH; do
        for name in "python$wanted" python3; do
            if [ "$(version_of "$folder/$name")" = "$wanted" ]; then
                # PATH may lead through the .venv that is about to be deleted.
                "$folder/$name" -c 'import os, sys; print(os.path.realpath(sys.executable))'
                return
            fi
        done
    done
    return 1
)

from_uv() (
    uv=uv
    if ! uv --version >/dev/null 2>&1; then
        mkdir -p build
        target=$PWD/build/uv
        uv=$target/bin/uv
        # Inside the project, pyenv's python3 obeys .python-version, and fails if that version is missing.
        [ -x "$uv" ] || (cd / && python3 -m pip install --quiet --target "$target" uv >&2) || return
    fi
    "$uv" python find --system "$wanted" 2>/dev/null && return
    "$uv" python install --no-bin "$wanted" >&2 && "$uv" python find --system "$wanted"
)

python=${1:-}
wanted=$(tr -d '[:space:]' <.python-version)
if [ -n "$python" ]; then
    oldest=$wanted
    wanted=$(version_of "$python")
    [ -n "$wanted" ] || fail "PYTHON=$python does not run."
    [ "${wanted%.*}" = 3 ] && [ "${wanted#*.}" -ge "${oldest#*.}" ] ||
        fail "kinpath needs Python $oldest or newer, and $python is $wanted."
fi

[ "$(version_of .venv/bin/python)" != "$wanted" ] || exit 0

if [ -n "$python" ]; then
    python=$("$python" -c 'import os, sys; print(os.path.realpath(sys.executable))')
else
    python=$(on_path || from_uv) ||
        fail "Python $wanted is not on PATH, and uv could not provide it. Install it, or name one: make PYTHON=/path/to/python$wanted"
fi

echo "Making .venv with Python $wanted"
rm -rf .venv
"$python" -m venv .venv || {
    rm -rf .venv
    fail "$python could not make .venv. On Debian and Ubuntu it needs the package python$wanted-venv."
}
