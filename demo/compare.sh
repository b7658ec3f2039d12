#!/usr/bin/env bash
# Launches the demo four times, to show what precaching and the disk cache are worth on this machine.
#
#   demo/compare.sh PROGRAM FOLDER [ARGUMENT...]
#
# The picture is left in FOLDER. The arguments go to every launch: try --pipelines 400 or --fold.
set -euo pipefail

if [ $# -lt 2 ]; then
    echo "usage: $0 PROGRAM FOLDER [ARGUMENT...]" >&2
    exit 2
fi
program=("$1")
mkdir -p -- "$2"
picture=$(realpath -- "$2")/frame.png
shift 2
arguments=("$@")

caches=$(mktemp -d)
trap 'rm -rf "$caches"' EXIT

# With its own disk cache, a driver would be cold only the first time that this script runs.
export MESA_SHADER_CACHE_DISABLE=true __GL_SHADER_DISK_CACHE=0

# launch TITLE CACHE [ARGUMENT...] prints the figures as JSON.
launch() {
    echo "Launching $1..." >&2
    "${program[@]}" --json --cache "$caches/$2" "${@:3}" "${arguments[@]}"
}

# field JSON NAME
field() {
    jq -r ".$2" <<<"$1"
}

# table LEFT_TITLE LEFT_JSON RIGHT_TITLE RIGHT_JSON FIELD... ends with how much smaller the last field has become.
table() {
    printf '\n%s PSOs on %s\n\n' "$(field "$2" pipelines)" "$(field "$2" device)"
    printf '  %-16s %14s %14s\n' '' "$1" "$3"
    local name
    for name in "${@:5}"; do
        printf '  %-16s %14s %14s\n' "$name" "$(field "$2" "$name * 10 | round / 10")" "$(field "$4" "$name * 10 | round / 10")"
    done
    jq -rn --arg name "$name" --argjson left "$2" --argjson right "$4" '
        if $right[$name] <= 0 then "  The first frame was no slower than the later ones."
        else "  That is \($left[$name] / $right[$name] * 10 | round / 10) times less." end'
}

plain=$(launch 'without precaching' plain --no-precache)
precached=$(launch 'with precaching' precached --image "$picture")

# A software renderer's cache keeps nothing. RADV's null device is AMD's real compiler and cache, with no GPU behind it.
radv=(/usr/share/vulkan/icd.d/radeon_icd*.json)
if [ "$(field "$plain" software_device)" = true ] && [ -f "${radv[0]}" ]; then
    VK_ICD_FILENAMES=$(IFS=:; echo "${radv[*]}")
    export VK_ICD_FILENAMES VK_DRIVER_FILES=$VK_ICD_FILENAMES
    program=("$(dirname "$0")/../scripts/with-null-radv" "${program[@]}")
fi
cold=$(launch 'with an empty cache' kept --no-draw)
warm=$(launch 'again' kept --no-draw)

table 'no precache' "$plain" precached "$precached" frame_misses load_ms first_frame_ms steady_frame_ms stall_ms
table cold "$cold" warm "$warm" compiled cache_hits load_ms

if [ "$(field "$plain" image_hash)" != "$(field "$precached" image_hash)" ]; then
    echo "error: the launches with and without precaching drew different pictures" >&2
    exit 1
fi
printf '\nBoth launches drew the same picture: %s\n' "$picture"
