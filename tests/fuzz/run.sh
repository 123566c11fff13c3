#!/bin/sh
# Fuzzes the parsers with libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: tests/fuzz/run.sh [SECONDS_EACH [TARGET...]]; the targets are the names under seeds/.
# Needs clang and its runtime (Debian: clang libclang-rt-dev). The build, the corpus and any failing
# input go to $FUZZ_BUILD, by default build-fuzz.
set -eu

source=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:-30}
[ $# -eq 0 ] || shift
if [ $# -eq 0 ]; then
    for seed in "$source"/tests/fuzz/seeds/*; do
        set -- "$@" "${seed##*/}"
    done
fi

mkdir -p "${FUZZ_BUILD:=$source/build-fuzz}"
cd "$FUZZ_BUILD"
[ -f "$source/configure" ] || autoreconf -i "$source"
[ -f Makefile ] || "$source/configure" --quiet --without-cuda CC=clang \
    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
make -s tests/fuzz/libfuzzer

status=0
for target; do
    mkdir -p "corpus/$target"
    cp "$source/tests/fuzz/seeds/$target" "corpus/$target/seed"
    if KERNRANK_FUZZ=$target tests/fuzz/libfuzzer -max_total_time="$seconds" -timeout=60 \
        -artifact_prefix="$PWD/$target-" "$PWD/corpus/$target" 2>"$target.log"; then
        echo "$target: $(tail -n 1 "$target.log")"
    else
        echo "$target: FAILED, see $PWD/$target.log"
        status=1
    fi
done
exit $status
