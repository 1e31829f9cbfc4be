#!/bin/bash
# The Vulkan layer, under a program that checks its own results and under the validation layer.
. "$ZEVK_SOURCE_DIR/tests/tap.sh"

program=$ZEVK_BUILD_DIR/tests/layer/program
# A driver must stay loaded for its own leaks to be known as such.
export VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING=1

# record STATUS NAME ARGUMENT...: records into the profile NAME, and leaves its summary in NAME.json.
record() {
    exits "$1" timeout 120 zevk record -o "$2" "${@:3}"
    cp out "$2.out"
    zevk report "$2" --format json >"$2.json"
}

# kernel NAME FILTER [SUMMARY]
kernel() { holds "[.kernels[] | select(.name == \"$1\")] | length == 1 and (.[0] | $2)" "${3:-all.json}"; }

check 'a program that dispatches in every way runs unharmed' \
    record 0 all --counters -- "$program" direct resubmitted secondary simultaneous names \
    shader-object matrix threads gated indirect

validated() {
    VK_LOADER_DEBUG=layer exits 0 zevk record -o validated -- "$program" plain
    has err 'Inserted device layer "VK_LAYER_KHRONOS_validation"'
}
check 'the validation layer really is beneath it' validated

direct() {
    kernel direct '.api == "vulkan" and .calls == 1 and .group_size == [32, 1, 1]
        and .group_count == [4, 3, 2] and .max_group_size == 1024 and .subgroup_size == 8'
    kernel base '.calls == 1 and .group_size == [8, 1, 1] and .group_count == [5, 1, 1]'
    kernel 'shader object' '.calls == 1 and .group_size == [24, 1, 1]'
}
check 'direct dispatches, of pipelines and of shader objects, have their shape' direct

resubmitted() {
    kernel resubmitted '.calls == 210'
    kernel rerecorded '.calls == 4'
    lacks all.json 'never submitted'
}
check 'every run of a command buffer counts, and only runs do' resubmitted

# grows NAME RUNS: the runs had 1, 2, ... groups, and 16 invocations in each.
grows() {
    exits 0 zevk report all --kernel "$1" --by shape --format json
    holds "[.kernels[] | [.group_count[0], .calls, .counters.invocations.value]] | sort ==
        [range(1; $2 + 1) | [., 1, 16 * .]]"
}
check 'each run of a secondary command buffer has its own indirect group count' grows secondary 6
check 'so has each run of one that is pending several times over' grows simultaneous 8
check 'and each run of a plain one' grows indirect 3

gated() {
    kernel gated '.calls == 80 and .stages_ns.until_start >= 50e6 / 2 and .time_ns.min > 0'
}
check 'a run that is held back is neither waited for nor taken for the one before' gated

names() {
    for name in blur.comp 'inner label' 'outer label' 'named in a label' 'named module'; do
        kernel "$name" '.calls == 1'
    done
    holds '[.kernels[] | select(.name | test("^main#[0-9a-f]{8}$")) | .group_size[0]] | sort ==
        [16, 64]' all.json
}
check 'names come from objects, labels, debug information or a hash' names

alone() {
    VK_INSTANCE_LAYERS='' record 0 alone -- "$program" names
    kernel 'inner label' '.calls == 1' alone.json
}
check 'the layer also works with no other beneath it' alone

matrices() {
    kernel matrix '.matrix_shape == [8, 8, 8]'
    kernel direct '.matrix_shape == null'
}
check 'the shape of cooperative matrices follows specialization' matrices

threads() {
    exits 0 zevk report all --kernel threads --format json
    holds '.kernels[0].calls == 120'
    holds '.processes | length == 1 and .[0].complete and .[0].dropped == 0' all.json
}
check 'six threads on two devices lose nothing' threads

host_time() {
    holds '[.host_calls[] | {(.name): .class}] | add | .vkQueueSubmit == "launch" and
        .vkQueueSubmit2 == "launch" and .vkWaitForFences == "wait" and
        .vkAllocateMemory == "allocate" and .vkCreateComputePipelines == "compile"' all.json
    holds 'all(.kernels[]; .time_ns.min > 0 and .stages_ns.append > 0 and
        .stages_ns.until_submit > 0 and .stages_ns.until_start >= 0)' all.json
}
check 'host time and the stages of a launch are there' host_time

own_queries() {
    record 0 own --counters -- "$program" own-queries suspended
    kernel long ".time_ns.total / $(cat own.out) | . > 0.5 and . <= 1" own.json
    kernel long '.counters.invocations == null' own.json
    # Only where the host reads the queries does nothing have to follow that pass.
    local lost=1
    [ -z "${AS_GPU:-}" ] || lost=0
    kernel 'beside a suspended pass' ".calls == 2 - $lost" own.json
    holds ".processes[0].dropped == $lost" own.json
}
check "times agree with the program's own queries, and a suspended render pass stays whole" own_queries

old_and_filtered() {
    record 0 old --kernel 'pla*' -- "$program" 1.0 resubmitted plain
    holds '[.kernels[] | [.name, .calls, .counters]] == [["plain", 5, null]]' old.json
    holds '.kernels[0].stages_ns.until_start >= 0 and .processes[0].dropped == 0' old.json
}
check 'a Vulkan 1.0 program is recorded, as far as the filter allows' old_and_filtered

paused() {
    record 0 paused --paused -- "$program" simultaneous plain
    holds '.kernels == [] and .host_calls == [] and .processes[0].dropped == 0' paused.json
}
check 'nothing is recorded while paused' paused

# zevk itself is the program that uses both. Its launches take turns, so none may overlap.
both_apis() {
    record 0 both -- zevk compare copy --size 65536 --time-limit 0.05 --counters none -o inner
    holds '.apis == ["level_zero", "vulkan"] and (.processes | length == 1 and .[0].complete)' both.json
    zevk report both --to both.sqlite
    python3 - <<'END'
import sqlite3

launches = sqlite3.connect("both.sqlite").execute(
    "SELECT api, append_ns, submit_ns, start_ns, duration_ns FROM launches"
    " WHERE kind = 'kernel' ORDER BY start_ns").fetchall()
assert all(append <= submit <= start for _, append, submit, start, _ in launches)
turns = [(a, b) for a, b in zip(launches, launches[1:]) if a[0] != b[0]]
assert len(turns) >= 3, turns
assert all(a[3] + a[4] <= b[3] and a[2] < b[2] for a, b in turns), turns
END
}
# Passing for a GPU, lavapipe is no longer the same device as the bridge's CPU.
[ -n "${AS_GPU:-}" ] || check 'a program that uses both APIs gets one timeline' both_apis

killed() {
    record 137 "$1" -- "$program" "killed-after-$1"
    kernel awaited '.calls == 7' "$1.json"
    holds '.processes[0].complete == false' "$1.json"
}
for way in fence fence-status queue device semaphore semaphore-value; do
    check "SIGKILL loses nothing that was awaited through: $way" killed "$way"
done

finish
