# shellcheck shell=bash
# Users' own jobs: verification, group sizes and failing devices.
. "$ZEVK_SOURCE_DIR/tests/compare/common.sh"

example() {
    run_varied 0 '.sizes.N = 1009' --save saved
    holds 'all(.kernels[]; .verified and .checked_against == "reference")'
    holds '.kernels[0].group_size == .kernels[1].group_size and .kernels[0].group_size[0] > 1'
    side level_zero '.max_group_size_source == "kernel" and .suggested_group_size[0] > 0'
}
check "an updated buffer is restored before every launch, at a prime size" example

other_sizes() {
    run_varied 0 'del(.vulkan)' -o small
    run_varied 0 'del(.vulkan)' -o large --size 2000
    exits 0 zevk diff small large --threshold 100000
    has out '^The problem differs: saxpy N=1000 before, saxpy N=2000 now'
}
check "diff says when the sizes differ" other_sizes

format_1() {
    exits 0 zevk compare "$ZEVK_SOURCE_DIR/tests/compare/format-1" --counters none --time-limit 0.01 --format json
    holds '[.kernels[] | .name, .verified, .group_size[0]] == ["frozen", true, 64, "frozen", true, 64]'
}
check "a job file of format 1 runs" format_1

unlike_problems() {
    run_varied 0 'del(.level_zero)' -o first
    run_varied 0 'del(.level_zero) | .sizes.N = 2000' -o second
    refuses "'saxpy N=1000' and 'saxpy N=2000' cannot be shown as one" report first second
    exits 0 zevk report first second --by process --format json
    holds '.kernels | length == 2'
    exits 0 zevk report first second --by process
    has out '^saxpy ran with different sizes'
    lacks out 'N=1000|Median time'
    [ "$(grep -c '^saxpy \[' out)" -eq 2 ]
}
check "comparisons of different sizes are never pooled" unlike_problems

job_conditions() {
    run_varied 0 '.conditions = ["N % 8 == 0"] | del(.vulkan)'
    refuses "varied.json: conditions.0.: .*'N % 8 == 0'" compare varied.json --size 1001
}
check "a job's own conditions refuse a size" job_conditions

sum_types() {
    vary '.buffers.y.reference.sums = "f16"'
    refuses 'buffers.y.reference: .*only with "matmul"' compare varied.json
    vary '.buffers[].shape = [40, 40] | .buffers.y.reference = {matmul: ["x", "x"], sums: "s32"}'
    refuses 'buffers.y.reference.sums: must be a floating-point type' compare varied.json
}
check "the type of sums goes with a product of floats" sum_types

wrong_result() {
    run_varied 1 '.vulkan.arguments[2].f32 = 2.001'
    side vulkan '.verified == false and .time_ns == null and .gflops == null'
    side vulkan '.fault | test("^y\\[0\\] is .* elements are wrong")'
    side level_zero '.verified and .time_ns.median > 0'
    holds '.comparison.results[0].ratio == null'
}
check "a wrong result gets no speed figure, and status 1" wrong_result

cat >faulty.cl <<'END'
kernel void short_of_one(global float *x, global float *y, float a, uint n)
{
    if (get_global_id(0) < n - 1)
        y[get_global_id(0)] = 1;
}
kernel void spoils_input(global float *x, global float *y, float a, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i], x[i] = 0;
}
kernel void wears_out(global float *x, global float *y, global uint *runs, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        y[i] += runs[i]++ < 2 ? 2 * x[i] : 0;
}
kernel void crashes(global float *x, global float *y, float a, uint n)
{
    y[get_global_id(0) + (1UL << 50)] = a;
}
kernel void greedy(global float *x, global float *y, float a, uint n)
{
    local volatile float tile[1 << 18];
    y[0] = tile[n];
}
kernel void hangs(global volatile float *x, global float *y, float a, uint n)
{
    while (x[0] != 0)
        ;
}
END

subtle_faults() {
    local faulty='.level_zero.source = "faulty.cl" | .level_zero.entry'
    run_varied 1 "$faulty"' = "short_of_one" | del(.vulkan, .buffers.y.reference) |
                  .buffers.y.access = "write"'
    side level_zero '.fault | test("^y.999. was never written .* access update")'
    run_varied 1 "$faulty"' = "spoils_input"'
    side level_zero '.fault == "it changed x, whose access is read"'
    side vulkan .verified
    run_varied 1 "$faulty"' = "wears_out" | del(.vulkan) | .level_zero.scratch = {runs: "4 * N"} |
                  .level_zero.arguments[2] = "runs"'
    side level_zero '(.fault | startswith("after timing")) and .time_ns == null'
}
check "unwritten output, changed input and faults that come late are all caught" subtle_faults

integers() {
    echo 'kernel void mix(global const T *x, global T *y) { size_t i = get_global_id(0); y[i] = x[i] * 1654435761 + (x[i] >> 3); }' >mix.cl
    local job='{buffers: {x: {type: "u32", shape: [64], fill: "i * 60000001"},
                  y: {type: "u32", shape: [64], access: "write", reference: {expression: "x[i] * 1654435761 + (x[i] >> 3)"}}},
                level_zero: {source: "mix.cl", options: "-DT=uint", global_size: [64], arguments: ["x", "y"]}}'
    local wide='.buffers[].type = "s64" | .level_zero.options = "-DT=long"'
    run_varied 0 "$job"
    run_varied 1 "$job | $wide"' | .buffers.y.reference.expression += " + (i == 63)"'
    side level_zero '.fault == "y[63] is 6253767281281952950, not 6253767281281952951; 1 of 64 elements are wrong"'
    run_varied 2 "$job"' | .buffers.y.reference.expression += " + 0.0"'
    has err 'is no exact integer'
}
check "integers are exact to the last digit, and wrap around" integers

no_reference() {
    run_varied 0 'del(.buffers.y.reference)'
    holds 'all(.kernels[]; .verified and .checked_against == "other_api")'
    run_varied 1 'del(.buffers.y.reference) | .vulkan.arguments[2].f32 = 3'
    holds 'all(.kernels[]; .verified == false and .time_ns == null)'
    run_varied 0 'del(.buffers.y.reference, .level_zero)'
    side vulkan '.verified == null and .time_ns.median > 0'
}
check "without a reference the APIs check each other, and one alone is not called verified" no_reference

sweep_without_reference() {
    sed 's/a \* x/(get_local_size(0) == 8 ? 0 : a) * x/' saxpy.cl >eights.cl
    run_varied 1 '.level_zero.source = "eights.cl" | del(.buffers.y.reference, .vulkan)' --sweep
    side level_zero '[.sweep.skipped[] | select(.wrong).config.group_x] == [8]'
}
check "with no reference and one API, a sweep's sizes must agree with the job's own" sweep_without_reference

integer_references() {
    cat >hash.cl <<'END'
kernel void hash(global const uint *x, global const int *at, global uint *y)
{
    y[get_global_id(0)] = x[at[get_global_id(0)]] * 1540483477u ^ 1;
}
END
    run_varied 0 '{buffers: {x: {type: "u32", shape: [64], fill: "4000000001 + i"},
                     at: {type: "s32", shape: [64], fill: "63 - i"},
                     y: {type: "u32", shape: [64], access: "write",
                         reference: {expression: "x[at[i]] * 1540483477 % 2**32 ^ 1"}}},
                   level_zero: {source: "hash.cl", global_size: [64], arguments: ["x", "at", "y"]}}'
    side level_zero .verified
}
check "a reference sees integer buffers as exact integers" integer_references

settings_take_effect() {
    run_varied 2 '.vulkan.subgroup_size = "device.subgroup_size"' --set vulkan.subgroup_size=2
    has err 'subgroup_size: the job requires [0-9]+, so --set cannot make it 2'
    run_varied 2 . --set matrix=8x8x8
    has err 'no such parameter'
}
check "a --set that would have no effect is refused" settings_take_effect

group_sizes() {
    sed '1s/^/__attribute__((reqd_work_group_size(24, 1, 1))) /' saxpy.cl >required.cl
    sed 's/local_size_x_id = 0/local_size_x = 40/' saxpy.comp >fixed.comp
    run_varied 0 '.level_zero.source = "required.cl"'
    holds '[.kernels[].group_size[0]] == [24, 24]'
    run_varied 0 '.vulkan.source = "fixed.comp"'
    holds '[.kernels[].group_size[0]] == [40, 40]'
    run_varied 0 '.level_zero.group_size = ["min(max_group_size, 2048)"]'
    side level_zero '.group_size[0] == 2048'
    holds '.comparison.results[0].group_difference | test("maximum is 1024")'
    run_varied 2 '.level_zero.group_size = ["max_group_size + 1"]'
    has err "level_zero: group size .* the kernel's maximum is"
    run_varied 2 '.level_zero.source = "required.cl"' --set group_x=32
    has err 'the kernel requires 24 on X'
    run_varied 0 'del(.level_zero.checks_bounds, .vulkan.checks_bounds) | .sizes.N = 1283 * 3'
    holds 'all(.kernels[]; .group_size[0] * .group_count[0] == 1283 * 3)'
    run_varied 0 '.level_zero.global_size = [20000000] | .vulkan.global_size = [20000000]'
    holds '[.kernels[].group_size[0]] == [512, 512]'
}
check "group sizes keep every limit, and match where both APIs allow it" group_sizes

spirv() {
    glslc -o shader.spv saxpy.comp
    spirv-as --target-env opencl2.1 -o kernel.spv "$ZEVK_SOURCE_DIR/tests/compare/saxpy.spvasm"
    run_varied 0 '.vulkan.source = "shader.spv" | .level_zero += {source: "kernel.spv",
                  checks_bounds: false, constants: {"7": {f32: "1 + 1"}}, arguments: ["x", "y"]}'
    holds 'all(.kernels[]; .verified)'
}
check "both APIs take SPIR-V, with specialization constants" spirv

included_file() {
    mkdir 'a b'
    sed '1i #include "factor.h"
         s/a \* x/FACTOR * x/' saxpy.cl >'a b/including.cl'
    echo '#define FACTOR 2' >'a b/factor.h'
    run_varied 0 '.level_zero.source = "a b/including.cl" | del(.vulkan)'
    echo '#define FACTOR 3' >'a b/factor.h'
    run_varied 1 '.level_zero.source = "a b/including.cl" | del(.vulkan)'
}
check "the kernel cache sees a change in an included file" included_file

include_folder() {
    mkdir -p elsewhere/headers
    cp 'a b/including.cl' elsewhere
    echo '#define FACTOR 2' >elsewhere/headers/factor.h
    vary '.level_zero += {source: "including.cl", options: "-Iheaders"} | del(.vulkan)'
    mv varied.json elsewhere/job.json
    exits 0 zevk compare elsewhere --counters none --time-limit 0.01
}
check "a folder in -I is relative to the job" include_folder

shadowed_file() {
    echo '#define FACTOR 2' >factor.h
    run_varied 2 '.level_zero.source = "a b/including.cl" | del(.vulkan)'
    has err "working folder's factor.h in place of a b/factor.h"
    mkdir other
    echo '#include "factor.h"' >other/choice.h
    sed 's/factor.h/choice.h/' 'a b/including.cl' >other/including.cl
    local job='.level_zero += {source: "other/including.cl", options: "-Iheaders"} | del(.vulkan)'
    mkdir headers
    mv other/choice.h headers
    mv 'a b/factor.h' headers
    run_varied 1 "$job"
    cp factor.h choice.h
    run_varied 0 "$job"
}
check "a header in the working folder neither hides one beside the source nor escapes the cache" shadowed_file

borrowed() {
    cat >mine.cl <<'END'
kernel void mine(global const half *p, global const half *q, global float *r)
{
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < 53; k++)
        sum += vload_half(row * 53 + k, p) * vload_half(k * 29 + column, q);
    r[row * 29 + column] = sum;
}
END
    run_varied 0 '{buffers: {p: {type: "f16", shape: [37, 53]}, q: {type: "f16", shape: [53, 29]},
                     r: {type: "f32", shape: [37, 29], access: "write", reference: {matmul: ["p", "q"]}}},
                   level_zero: {source: "mine.cl", global_size: [29, 37], arguments: ["p", "q", "r"]},
                   vulkan: {job: "gemm", buffers: {a: "p", b: "q", c: "r"}}}'
    side vulkan '.verified and .matrix_shape == [8, 8, 8]'
}
check "a user's GEMM can have the built-in one as its Vulkan side" borrowed

held() {
    vary 'del(.vulkan)'
    OPENCL_LAYERS=$ZEVK_BUILD_DIR/tests/bridge/libdiscrete.so exits 0 zevk record -o outer -- \
        zevk compare varied.json --counters none --time-limit 0.01 --format json
    side level_zero '.verified and .launches_per_call == 1'
    exits 0 zevk report outer --format json
    holds '.kernels | INDEX(.name) | .hold.calls > 3 and .hold.calls < .saxpy.calls'
}
check "on a GPU behind the bridge, each batch waits behind a hold" held

failing_devices() {
    vary .
    exits 0 emulated EMULATOR_REFUSE=import zevk compare varied.json --counters none --time-limit 0.01 --format json
    holds '.sharing | .route == "staged" and .bytes_copied == 8000 and (.refused | test("host-memory"))'
    exits 3 emulated EMULATOR_LOSE_AT=3 zevk compare varied.json -o lost
    has err 'DEVICE_LOST'
    exits 0 zevk report lost
    has out 'DEVICE_LOST'
    exits 3 emulated EMULATOR_FAIL_ALLOCATION=2 zevk compare varied.json
    has err 'OUT_OF_DEVICE_MEMORY'
    run_varied 3 '.level_zero += {source: "faulty.cl", entry: "hangs"} | del(.vulkan)' --timeout 0.2
    has err 'did not finish in 0.2 s'
}
check "a refused import, a lost device, failed allocations and a hang all end clearly" failing_devices

crash() {
    run_varied 3 '.level_zero += {source: "faulty.cl", entry: "crashes"} | del(.vulkan)'
    has err '^zevk: Level Zero: faulty.cl crashed'
    [ "$(wc -l <err)" -eq 1 ]
    run_varied 3 '.level_zero += {source: "faulty.cl", entry: "greedy"} | del(.vulkan)'
    has err 'greedy needs 1048576 bytes of local memory, and the device has'
}
check "a kernel that crashes on the CPU, or needs too much local memory, is named" crash

full_disk() {
    vary 'del(.vulkan) | .sizes.N = 1000000'
    local run=(zevk compare varied.json --counters none --time-limit 0.01)
    exits 3 "${run[@]}" -o viewed --to /dev/full
    has err 'No space left'
    (
        trap '' XFSZ
        ulimit -f 3000
        exits 3 "${run[@]}" -o kept --save unsaved
    )
    has err 'unsaved/level_zero/x.npy: File too large'
    [ -z "$(ls unsaved/level_zero)" ]
    for profile in viewed kept; do
        exits 0 zevk report "$profile" --format json
        side level_zero '.verified and .calls > 0'
    done
}
check "a full disk ends with status 3, no partial file, and the profile whole" full_disk

finish
