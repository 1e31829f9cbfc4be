/* The sampler, on a made-up GPU whose speed follows a script. */
#include "base/clock.h"
#include "measure/sample.h"

enum { FAST_NS = 100000, SLOW_NS = 500000 };

typedef struct {
    uint64_t asleep_ns;    /* after its first work, it is slow for so long */
    unsigned slow_batches; /* or for so many batches */
    bool shows_clock;
    double noise;
    double swing; /* every other batch is slower by this share, for some of its launches */
} script;

static script gpu;
static uint64_t woken_ns;
static unsigned batches;

static bool is_asleep(void)
{
    return zv_now_ns() - woken_ns < gpu.asleep_ns;
}

static bool run(zv_device *device, const zv_batch *batch, zv_batch_result *result, GError **error)
{
    woken_ns = batches++ ? woken_ns : zv_now_ns();
    double time = is_asleep() || batches <= gpu.slow_batches ? SLOW_NS : FAST_NS;
    time *= 1 + gpu.noise * g_test_rand_double_range(-1, 1);
    *result = (zv_batch_result){.host_ns = UINT64_C(3000) * batch->repeats};
    for (unsigned i = 0; i < batch->repeats; i++)
        result->timings[i].duration_ns =
            (uint64_t)(time * (batches % 2 && i % 4 ? 1 + gpu.swing : 1));
    g_usleep(100);
    return true;
}

static double clock_fraction(zv_device *device)
{
    return !gpu.shows_clock ? -1 : is_asleep() ? 0.17 : 1;
}

static void sample(script wanted, zv_sampling sampling, zv_series *series)
{
    static const zv_backend backend = {.run = run, .clock_fraction = clock_fraction};
    zv_device_info info = {.identity.kind = ZV_GPU, .backend = &backend};
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(zv_copy));
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    zv_rig rig = {.devices = {&(zv_device){&info}}, .copies = {copies}};
    zv_work work = {.rig = &rig, .side = &(zv_side){.device = &info}, .steps = steps};
    gpu = wanted;
    batches = 0;
    series->work = &work;
    g_assert_true(zv_sample_works(series, 1, &sampling, NULL));
    series->work = NULL;
}

static void test_idle_clock(void)
{
    for (int shows_clock = 0; shows_clock < 2; shows_clock++) {
        g_auto(zv_series) series = {0};
        sample((script){400 * ZV_NS_PER_MS, .shows_clock = shows_clock},
               (zv_sampling){0.01, .limit_ns = 60 * ZV_NS_PER_S}, &series);
        g_assert_cmpfloat(series.median_ns.value, ==, FAST_NS);
        g_assert_cmpfloat(series.host_ns, ==, 3000);
        g_assert_true(series.converged);
    }
}

static void test_late_change_of_speed(void)
{
    g_auto(zv_series) series = {0};
    sample((script){.slow_batches = 9},
           (zv_sampling){0.01, .limit_ns = 60 * ZV_NS_PER_S, .at_speed = true}, &series);
    g_assert_cmpfloat(series.median_ns.value, ==, FAST_NS);
}

static void test_interval_holds_the_truth(void)
{
    int held = 0;
    for (int round = 0; round < 40; round++) {
        g_auto(zv_series) series = {0};
        sample((script){.noise = 0.05},
               (zv_sampling){0.01, .limit_ns = 60 * ZV_NS_PER_S, .at_speed = true}, &series);
        g_assert_cmpfloat_with_epsilon(series.median_ns.value, FAST_NS, 0.05 * FAST_NS);
        held += series.median_ns.low <= FAST_NS && FAST_NS <= series.median_ns.high;
    }
    g_assert_cmpint(held, >=, 32);
}

static void test_alternating_batches(void)
{
    g_auto(zv_series) series = {0};
    sample((script){.swing = 0.02},
           (zv_sampling){0.01, .limit_ns = 10 * ZV_NS_PER_S, .at_speed = true}, &series);
    g_assert_true(series.converged);
    g_assert_cmpuint(series.batches->len, <=, 24);
    g_assert_cmpfloat(series.median_ns.value, ==, FAST_NS);
}

/* Most times lie on the lower of two ticks that are 3% apart, and the true median between them. */
static void test_coarse_clock(void)
{
    g_auto(zv_series) series = {0};
    sample((script){.swing = 0.03},
           (zv_sampling){0.01, .limit_ns = 10 * ZV_NS_PER_S, .at_speed = true}, &series);
    g_assert_true(series.converged);
    g_assert_cmpfloat(series.median_ns.low, ==, FAST_NS);
    g_assert_cmpfloat_with_epsilon(series.median_ns.high, FAST_NS * (1 + 0.03 * 3 / 8), 100);
}

static void test_fine_median(void)
{
    g_assert_cmpfloat(zv_fine_median((double[]){7}, 1), ==, 7);
    g_assert_cmpfloat(zv_fine_median((double[]){1, 2, 9}, 3), ==, 2);
    g_assert_cmpfloat(zv_fine_median((double[]){1, 2, 4, 9}, 4), ==, 3);
    g_assert_cmpfloat(zv_fine_median((double[]){32, 32, 32, 32}, 4), ==, 32);
    g_assert_cmpfloat(zv_fine_median((double[]){32, 32, 32, 64}, 4), ==, 40);
}

static void test_time_limit(void)
{
    g_auto(zv_series) series = {0};
    sample((script){.noise = 0.5}, (zv_sampling){0.01, .limit_ns = 1, .at_speed = true}, &series);
    g_assert_cmpuint(series.batches->len, ==, 3);
    g_assert_false(series.converged);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sampling/a-steady-idle-clock-does-not-fool-it", test_idle_clock);
    g_test_add_func("/sampling/a-late-change-of-speed-drops-the-early-batches",
                    test_late_change_of_speed);
    g_test_add_func("/sampling/the-interval-holds-the-true-median", test_interval_holds_the_truth);
    g_test_add_func("/sampling/the-time-limit-ends-it-unconverged", test_time_limit);
    g_test_add_func("/sampling/batches-that-alternate-still-settle", test_alternating_batches);
    g_test_add_func("/sampling/a-coarse-clock-does-not-keep-it-going", test_coarse_clock);
    g_test_add_func("/sampling/a-median-can-lie-between-a-clock's-ticks", test_fine_median);
    return g_test_run();
}
