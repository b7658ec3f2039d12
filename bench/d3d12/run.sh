#!/usr/bin/env bash
# Usage: run.sh PROGRAM [PSOS], under tests/windows/with-proton.
# Cold and warm loads on D3D12, beside a plain thread pool over one ID3D12PipelineLibrary. Each is a new process.
set -euo pipefail

program=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
wine "$program" scene "${2:-2000}"

# measure REPETITIONS START LOAD... prints the median of each LOAD, such as "bare 2". They take turns.
measure() {
    local round load
    for ((round = 0; round < $1; ++round)); do
        for load in "${@:3}"; do
            wine "$program" "${load% *}" "$2" "${load#* }" >>"$2 $load" 2>errors || { cat errors >&2 && exit 1; }
        done
    done
    for load in "${@:3}"; do
        printf '%-5s %-9s %2s threads %9s ms\n' "$2" "${load% *}" "${load#* }" "$(sort -n "$2 $load" | sed -n "$((($1 + 1) / 2))p" | tr -d '\r')"
    done
}

threads=$(($(nproc) < 8 ? $(nproc) : 8))
bare=()
for ((some = 1; some <= threads; some *= 2)); do
    bare+=("bare $some")
done
measure 3 cold "psocache $threads" "bare $threads"
measure 11 warm "psocache $threads" "${bare[@]}"
du -sk psocache bare.bin
