#!/bin/bash
# The DPAS kernels' arithmetic, on a CPU that stands in for the instruction.
# shellcheck source=common.sh
. "$ZEVK_SOURCE_DIR/tests/kernels/common.sh"

# stood_in JOB SUBGROUP ARGUMENT...
stood_in() {
    edited "$1" '.level_zero |= (.[] | select(.note == "DPAS") | del(.when))
        | walk(if . == "min(device.subgroup_sizes)" then '"$2"' else . end)'
    cat "$ZEVK_SOURCE_DIR/tests/kernels/dpas-stand-in.cl" "$ZEVK_BUILD_DIR/jobs/dpas.cl" >jobs/dpas.cl
    verifies 1 jobs/edited.json --api level_zero "${@:3}"
    has out DPAS
}

for case in f16:8 s8:8 u8:8 bf16:16 u8:16; do
    check "gemm in ${case%:*} with sub-groups of ${case#*:}" \
        stood_in gemm "${case#*:}" --type "${case%:*}" --size 41,133,37 --set GROUP=64,DOWN=2
done
check "gemm in s8 with the default tiles" stood_in gemm 16 --type s8 --size 131,35,33
check "gemm into f16" stood_in gemm 16 --size 41,133,37 --set half_sums=1
check "peak" stood_in peak 16 --type s8 --size 1,1
finish
