#!/bin/bash
# How much `zevk record` slows Vulkan dispatches of 10 us and 1 ms. It takes half a minute.
# Usage: ./bootstrap build && ./bootstrap make tests/bench/layer && tests/bench/layer.sh [BUILD]
set -euo pipefail
build=${1:-build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$build/zevk" record -o "$scratch/profile" -- "$build/tests/bench/layer" 2>"$scratch/log" ||
    { cat "$scratch/log" >&2; exit 1; }
grep -E '^(Kernel +Calls|spin .*/)' "$scratch/log"
