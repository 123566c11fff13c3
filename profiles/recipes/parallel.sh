#!/bin/bash
# Ranks a profile on every GPU of one machine with GNU parallel, one shard at a time on each.
#
#   parallel.sh PROFILE FOLDER [FLAG...]
#
# The flags go to `kernrank run`. Run it again to resume. From the environment:
#   KERNRANK  the program (kernrank)
#   DEVICES   what to pass to --device, separated by spaces (every GPU)
#   SHARDS    how many parts (four for each device, so that none idles long at the end)
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 PROFILE FOLDER [FLAG...]" >&2
    exit 2
fi
profile=$1 folder=$2
shift 2
kernrank=${KERNRANK:-kernrank}
gpus=${DEVICES:-$("$kernrank" devices --format csv | awk -F, '/^[0-9]/ { printf "%s ", $1 }')}
read -ra devices <<<"$gpus"
if ((${#devices[@]} == 0)); then
    echo "$0: no GPU; to try the CPU, set DEVICES=cpu" >&2
    exit 3
fi
shards=${SHARDS:-$((4 * ${#devices[@]}))}
"$kernrank" list "$profile" "$@" >/dev/null # one message for a mistake, not one for each shard
mkdir -p -- "$folder"

# The arguments travel in the environment, where parallel finds nothing to replace in them.
command=$(printf '%q ' "$kernrank" run "$profile" "$@" --resume)
export command folder gpus shards

# No two running jobs have the same slot, and so none share a device.
rank_shard() {
    local shard=$1 slot=$2 devices words
    read -ra devices <<<"$gpus"
    eval "words=($command)"
    "${words[@]}" --device "${devices[slot - 1]}" --shard "$shard/$shards" \
        -o "$folder/$shard-of-$shards.results"
}
export -f rank_shard

seq "$shards" | PARALLEL_SHELL=$BASH parallel --jobs "${#devices[@]}" rank_shard '{}' '{%}' ||
    exit 1
