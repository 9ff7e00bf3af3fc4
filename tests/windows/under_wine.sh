#!/usr/bin/env bash
# Run tests/windows/check.py with a Windows Python under Wine. It needs Wine and micromamba, and
# keeps the Python in the folder $1.
set -euo pipefail
cd "$(dirname "$0")/../.."
home="$PWD/$1"
wine=$(command -v wine64 || ls /usr/lib/wine/wine64 2>/dev/null || command -v wine) || {
    echo "Wine is needed. On Debian: apt-get install wine wine64" >&2
    exit 4
}

if [ ! "$home/ready" -nt pyproject.toml ]; then
    command -v micromamba >/dev/null || { echo "micromamba is needed, to fetch Python." >&2; exit 4; }
    rm -rf "$home"
    micromamba create -q -y -p "$home/python" --platform win-64 -c conda-forge python=3.12
    needs='import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"])'
    python3 -m pip install -q --disable-pip-version-check --target "$home/python/Lib/site-packages" \
        --platform win_amd64 --python-version 3.12 --only-binary=:all: $(python3 -c "$needs")
    touch "$home/ready"
fi

export WINEPREFIX="$home/prefix" WINEDEBUG=-all PYTHONPATH="Z:$PWD" PYTHONPYCACHEPREFIX="Z:$home/cache"
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"
# numpy crashes with Wine's own C runtime.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b"
"$wine" "$home/python/python.exe" tests/windows/check.py </dev/null 2>&1 | cat
