#!/usr/bin/env bash
# repair_wheel.sh WHEEL OUTPUT_FOLDER
# Gives a wheel its shared libraries. Needs the programs of wheel-requirements.txt on the path.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The system gives SQLite, because two copies in one process undo each other's locks; and libcurl, which is
# opened on first use and knows where the system keeps its certificates.
auditwheel repair --exclude libsqlite3.so.0 --wheel-dir "$work" "$1"

# auditwheel has put a launcher in the command's place, since site-packages is at no fixed distance from bin/.
# That starts Python first, and fails after `pip install --user`. But a wheel's data goes to the parent of bin/,
# so the command can be the binary itself, with a copy of the libraries there.
wheel unpack --dest "$work/unpacked" "$work"/*.whl >/dev/null
contents=$(echo "$work"/unpacked/*)
data=$(echo "$contents"/*.data)
mv "$contents/nexa_runtime.scripts/nexa" "$data/scripts/nexa"
rmdir "$contents/nexa_runtime.scripts"
mkdir -p "$data/data/lib" "$2"
cp -r "$contents/nexa_runtime.libs" "$data/data/lib/nexa_runtime"
# shellcheck disable=SC2016 # The loader expands it.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/nexa_runtime' "$data/scripts/nexa"
wheel pack --dest-dir "$2" "$contents" >&2
