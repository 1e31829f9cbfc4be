/* How much the layer slows dispatches of 10 us and 1 ms. Devices in one process take turns,
 * and only half of them have the layers that the environment names. Run it under `zevk record`;
 * under `zevk run` it shows how far devices without it differ. */
#include <stdio.h>

#include "base/clock.h"
#include "base/stats.h"
#include "tests/layer/gpu.h"

enum { GROUPS = 8, GROUP_SIZE = 32, DEVICES = 4, MAX_ROUNDS = 96 };

#define TURN_NS (10 * ZV_NS_PER_MS)
#define ROUND_NS (100 * ZV_NS_PER_MS) /* with the layer, and as long without */

/* A driver may wake its devices' waits in the order of their creation, so that is balanced. */
static const bool layered[DEVICES] = {true, false, false, true};

static gpu *open_with_kernel(const char *layers)
{
    g_setenv("VK_INSTANCE_LAYERS", layers, true);
    gpu_start(VK_API_VERSION_1_0);
    gpu *on = gpu_open(NULL);
    g_autoptr(GBytes) code = shader_compile(gpu_counting_source, NULL, VK_API_VERSION_1_0);
    gpu_pipeline(on, code, GROUP_SIZE, "spin");
    return on;
}

static void record_and_wait(const gpu *on, uint32_t loops, unsigned launches)
{
    VkCommandBuffer commands =
        gpu_begin(on, VK_COMMAND_BUFFER_LEVEL_PRIMARY, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    for (unsigned i = 0; i < launches; i++) {
        gpu_prepare(on, commands, on->pipelines->pdata[0], (gpu_arguments){0, loops});
        vkCmdDispatch(commands, GROUPS, 1, 1);
    }
    MUST(vkEndCommandBuffer(commands));
    gpu_submit_and_wait(on, commands);
    vkFreeCommandBuffers(on->device, on->pool, 1, &commands);
}

typedef struct {
    uint64_t ns, launches;
} tally;

static void take_turn(const gpu *on, uint32_t loops, unsigned launches, uint64_t ns, tally *total)
{
    uint64_t start = zv_now_ns();
    for (; zv_now_ns() - start < ns; total->launches += launches)
        record_and_wait(on, loops, launches);
    total->ns += zv_now_ns() - start;
}

/* The mean, so that what the layer does only now and then counts too. */
static double mean_ns(tally total)
{
    return (double)total.ns / (double)total.launches;
}

static double launch_ns(const gpu *on, uint32_t loops, uint64_t ns)
{
    tally total = {0};
    take_turn(on, loops, 20, ns, &total);
    return mean_ns(total);
}

static void compare(gpu *const all[DEVICES], unsigned microseconds, uint32_t loops,
                    unsigned launches)
{
    /* Waking after a long wait takes a time that wanders, so that case needs the most rounds. */
    size_t rounds = microseconds > 100 && launches == 1 ? MAX_ROUNDS : MAX_ROUNDS / 8;
    double plain[MAX_ROUNDS], added[MAX_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        tally totals[2] = {0};
        while (totals[false].ns < ROUND_NS)
            for (size_t i = 0; i < DEVICES; i++) {
                size_t which = (round + i) % DEVICES;
                take_turn(all[which], loops, launches, TURN_NS, &totals[layered[which]]);
            }
        plain[round] = mean_ns(totals[false]);
        added[round] = mean_ns(totals[true]) - plain[round];
    }
    double base = zv_sort_for_median(plain, rounds);
    zv_estimate more;
    zv_estimate_median(added, rounds, &more);
    printf("%6u us %11u %10.0f %10.0f %8.2f%% (%.2f to %.2f)\n", microseconds, launches, base,
           more.value, 100 * more.value / base, 100 * more.low / base, 100 * more.high / base);
}

int main(void)
{
    g_autofree char *layers = g_strdup(g_getenv("VK_INSTANCE_LAYERS") ?: "");
    gpu *all[DEVICES];
    for (size_t i = 0; i < DEVICES; i++)
        all[i] = open_with_kernel(layered[i] ? layers : "");

    const uint32_t probe = 30000;          /* lavapipe ends any loop after 65535 rounds */
    launch_ns(all[1], probe, ZV_NS_PER_S); /* a card that has idled starts at a low clock */
    double loop_ns = (launch_ns(all[1], 2 * probe, ZV_NS_PER_S / 4) -
                      launch_ns(all[1], probe, ZV_NS_PER_S / 4)) /
                     probe;
    printf("%9s %11s %10s %10s %9s (95%% interval)\n", "kernel", "per submit", "plain ns",
           "added ns", "slowdown");
    for (unsigned microseconds = 10; microseconds <= 1000; microseconds *= 100)
        for (unsigned launches = 1; launches <= 100; launches *= 100)
            compare(all, microseconds, (uint32_t)(microseconds * 1000 / loop_ns), launches);
    for (size_t i = 0; i < DEVICES; i++)
        gpu_close(all[i]);
    return 0;
}
