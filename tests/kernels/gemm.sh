#!/bin/bash
# The built-in gemm job against the float64 reference.
# shellcheck source=common.sh
. "$ZEVK_SOURCE_DIR/tests/kernels/common.sh"

with_matrices() {
    verifies 2 gemm "$@"
    holds '.kernels[] | select(.api == "vulkan") | .matrix_shape == [8, 8, 8]'
}

# lavapipe has no cooperative matrices of these types.
without_matrices() {
    verifies 2 gemm "$@"
    holds '.kernels[] | select(.api == "vulkan") | .matrix_shape == null'
    has out 'a plain shader'
}

plain_shader() {
    edited gemm '.vulkan |= last'
    verifies 1 jobs/edited.json --api vulkan --size 35,37,19 --type "$@"
}

# The wider tolerance of f16 sums must still notice one product that is missing.
half_sums_are_checked() {
    edited gemm '.level_zero |= last'
    sed -i 's/for (int k = 0; k < TILE_K/for (int k = depth == 0; k < TILE_K/' jobs/gemm-vector.cl
    exits 1 zevk compare jobs/edited.json --device cpu --api level_zero --size 64,64,256 \
        --set half_sums=1 --format json
    holds '.kernels[0].fault | test("elements are wrong")'
    rm -r jobs
}

half_sums_are_named() {
    verifies 2 gemm --size 8 --set half_sums=1
    holds '.comparison.results[0] | .settings == {half_sums: 1} and .bytes == 3 * 64 * 2'
    exits 0 zevk report profile
    has out '^gemm M=8 N=8 K=8 f16 half_sums=1,'
    exits 2 zevk compare gemm --device cpu --type bf16 --set half_sums=1
    has err "conditions.0.*type == 'f16'"
}

# Only tiles too large for a CPU take this path by themselves.
aims_early() {
    edited gemm .
    sed -i 's/AIMS_EARLY = .*/AIMS_EARLY = true;/' jobs/gemm-matrix.comp
    has jobs/gemm-matrix.comp 'AIMS_EARLY = true'
    verifies 1 jobs/edited.json --api vulkan --size 67,45,99
    rm -r jobs
}

# A job from `tune --write-job` uses the installed kernels, and may not define every name.
older_job() {
    edited gemm 'del(.. | .HALF_SUMS?, .sums?)'
    verifies 2 jobs/edited.json --size 33,40,24
}

check "f16, with both inputs packed" with_matrices --size 67,45,99 --type f16
check "s8, with rows of whole chunks and a partial last step" \
    with_matrices --size 72,40,48 --type s8 --set vulkan.DEPTH=64,GROUP=64
check "u8, with a partial last band of tiles" with_matrices --size 170,35,21 --type u8
check "f16, unpacked, with edges in every direction" \
    with_matrices --size 33,40,24 --type f16 --set vulkan.DEPTH=64
check "f16 sums, with rows that are not whole chunks" \
    with_matrices --size 67,45,99 --set half_sums=1
check "f16 sums, over a long K" with_matrices --size 35,40,4096 --set half_sums=1
check "a single element" with_matrices --size 1,1,1
check "bf16" without_matrices --size 67,45,99 --type bf16
check "f32" without_matrices --size 67,45,99 --type f32
check "the plain shader widens f16" plain_shader f16
check "the plain shader widens s8" plain_shader s8
check "the plain shader rounds to f16" plain_shader f16 --set half_sums=1
check "a kernel that leaves out a product fails with f16 sums too" half_sums_are_checked
check "f16 sums show in the report, and take only f16" half_sums_are_named
check "addresses can be worked out a step early" aims_early
check "the kernels need no HALF_SUMS" older_job
finish
