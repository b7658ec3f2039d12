#!/usr/bin/env bash
# Runs the benchmarks, checks their results, and prints each figure beside its baseline and its target.
#
#   bench/run.sh [--quick] [--fossilize DIR] [--archives DIR] [--programs DIR] [PART...]
#
# --fossilize names a build of Fossilize with its layer, and --programs the folder of ours (build/release/bin).
# --archives names a folder of Fossilize archives to bake; the default is shader-db in PSOCACHE_CORPUS, if that is set.
# The parts are core, lavapipe and radv, which are the default, and gpu: the driver that the loader picks.
# A wrong result fails the run. A missed target does not.
set -euo pipefail

usage() {
    sed -n '2,/^set /s/^# \?//p' "$0" >&2
    exit 2
}

programs=$(dirname "$0")/../build/release/bin
quick=()
peer=()
archives=()
[[ -z ${PSOCACHE_CORPUS-} ]] || archives=(--archives "$PSOCACHE_CORPUS/shader-db")
while [[ ${1-} == -* ]]; do
    case $1 in
    --quick) quick=(--quick) ;;
    --programs)
        [ $# -gt 1 ] || usage
        programs=$2
        shift
        ;;
    --archives)
        [ $# -gt 1 ] || usage
        archives=(--archives "$2")
        shift
        ;;
    --fossilize)
        [ $# -gt 1 ] || usage
        peer=(--fossilize-replay "$2/cli/fossilize-replay" --fossilize-layer "$2/layer")
        shift
        ;;
    *) usage ;;
    esac
    shift
done
[ $# -gt 0 ] || set -- core lavapipe radv

summary=$(mktemp)
trap 'rm -f "$summary"' EXIT
status=0
through=()

# measure PROGRAM [ARGUMENT...]
measure() {
    "${through[@]}" "$programs/psocache-bench-$1" "${@:2}" "${quick[@]}" --summary "$summary" || status=1
}

# on_mesa DRIVER [ARGUMENT...]
on_mesa() {
    local manifests=(/usr/share/vulkan/icd.d/"$1"_icd*.json)
    local paths through=("$(dirname "$0")/../scripts/with-null-radv")
    paths=$(IFS=:; echo "${manifests[*]}")
    VK_ICD_FILENAMES=$paths VK_DRIVER_FILES=$paths NODEVICE_SELECT=1 measure vulkan "${@:2}"
}

for part in "$@"; do
    case $part in
    core) measure core ;;
    lavapipe) on_mesa lvp --pipelines 400 --benchmark_filter='^(cold/shared|drawable|miss|calls)/' ;;
    radv)
        on_mesa radeon --pipelines 2000 "${peer[@]}" --benchmark_filter='-^own_cost/'
        on_mesa radeon --tool "$programs/psocache" "${peer[@]}" "${archives[@]}" --benchmark_filter='^(own_cost|bake)/'
        ;;
    gpu) measure vulkan --workers 8 --workers 16 "${peer[@]}" ;;
    *) usage ;;
    esac
done
cat "$summary"
exit $status
