#include "measure/sample.h"

#include <math.h>

#include "base/clock.h"

#define BATCH_NS (3 * ZV_NS_PER_MS)
#define MIN_BATCHES 3
#define SETTLED_BATCHES 10
#define MAX_POOL 4
#define MIN_POOLS 6 /* the fewest that give a 95% interval */

/* An idle GPU can run at a fifth of its speed, perfectly steadily, for several hundred ms. Unless
 * its clock can be read, only time tells that state from the real one. */
#define BLIND_GPU_WARM_UP_NS (1000 * ZV_NS_PER_MS)
#define WARM_UP_NS (40 * ZV_NS_PER_MS)
#define MAX_WARM_UP_NS (2000 * ZV_NS_PER_MS)
#define AWAKE_CLOCK_FRACTION 0.6
/* A time below this share of the best so far means that the device is still speeding up. */
#define GAIN 0.97

/* Without rests, a matrix kernel reaches a GPU's power cap within 0.1 s, and then slows down for
 * seconds, by as much as cooling and history decide. */
#define BUSY_SHARE 0.4
#define MAX_REST_NS (20 * ZV_NS_PER_MS)
#define TOP_CLOCK_FRACTION 0.9

/* Level Zero's sensors see the Vulkan side too. */
static zv_device *sensed_device(const zv_work *work)
{
    return work->api == ZV_VULKAN && work->rig->sensor ? work->rig->sensor : zv_work_device(work);
}

static const char *throttle_reason(const zv_work *work)
{
    zv_device *device = sensed_device(work);
    const zv_backend *backend = device->info->backend;
    return backend->throttle_reason ? backend->throttle_reason(device) : NULL;
}

static double clock_fraction(const zv_work *work)
{
    zv_device *device = sensed_device(work);
    const zv_backend *backend = device->info->backend;
    return backend->clock_fraction ? backend->clock_fraction(device) : -1;
}

/* A device whose clock sinks when it is not kept busy gets no rest. */
static void rest(const zv_work *work, uint64_t began_ns, uint64_t busy_ns, bool throttled)
{
    if (work->rig->sustained || work->side->device->identity.kind != ZV_GPU ||
        !(throttled || clock_fraction(work) >= TOP_CLOCK_FRACTION))
        return;
    uint64_t until = began_ns + (uint64_t)((double)busy_ns / BUSY_SHARE), now = zv_now_ns();
    if (until > now)
        g_usleep(MIN(until - now, MAX_REST_NS) / 1000);
}

/* Runs one batch and keeps its samples. */
static bool run_batch(zv_series *series, GError **error)
{
    zv_batch_result result;
    unsigned repeats = series->repeats;
    uint64_t began = zv_now_ns();
    if (!zv_work_run(series->work, repeats, &result, error))
        return false;
    series->repeats = zv_repeats_for(BATCH_NS, repeats, zv_now_ns() - began);
    const char *throttled = throttle_reason(series->work);

    /* The first launch pays for waking the queue and for what the other work left in the caches. */
    double times[ZV_MAX_REPEATS];
    unsigned skipped = repeats > 1;
    zv_batch_summary batch = {series->samples->len};
    for (unsigned i = skipped; i < repeats; i++) {
        times[i - skipped] = (double)result.timings[i].duration_ns;
        g_array_append_vals(series->samples,
                            &(zv_sample){result.timings[i], result.submit_ns, throttled}, 1);
    }
    batch.median_ns = zv_sort_for_median(times, repeats - skipped);
    batch.host_ns = (double)result.host_ns / repeats;
    g_array_append_val(series->batches, batch);
    rest(series->work, began, (uint64_t)batch.median_ns * repeats, throttled);
    return true;
}

/* Every other round goes backwards, so that no work always follows the same one. */
static bool run_round(zv_series *series, size_t count, GError **error)
{
    bool backwards = series->batches->len % 2;
    for (size_t i = 0; i < count; i++)
        if (!run_batch(&series[backwards ? count - 1 - i : i], error))
            return false;
    return true;
}

static const zv_batch_summary *batch_at(const zv_series *series, size_t index)
{
    return &g_array_index(series->batches, zv_batch_summary, index);
}

static unsigned samples_before(const zv_series *series, size_t batch)
{
    return batch < series->batches->len ? batch_at(series, batch)->first_sample
                                        : series->samples->len;
}

static void drop_batches(zv_series *series, unsigned count)
{
    unsigned samples = samples_before(series, count);
    g_array_remove_range(series->samples, 0, samples);
    g_array_remove_range(series->batches, 0, count);
    for (unsigned i = 0; i < series->batches->len; i++)
        g_array_index(series->batches, zv_batch_summary, i).first_sample -= samples;
}

/* The least warm-up that a work's device needs, as things stand. */
static uint64_t needed_warm_up(const zv_work *work)
{
    if (work->rig->sustained)
        return MAX_WARM_UP_NS;
    if (work->side->device->identity.kind == ZV_CPU)
        return WARM_UP_NS;
    return clock_fraction(work) >= AWAKE_CLOCK_FRACTION ? WARM_UP_NS : BLIND_GPU_WARM_UP_NS;
}

static bool warm_up(zv_series *series, size_t count, GError **error)
{
    g_autofree double *best = g_new0(double, count);
    uint64_t began = zv_now_ns(), last_gain = began;
    for (;;) {
        if (!run_round(series, count, error))
            return false;
        uint64_t now = zv_now_ns();
        for (size_t i = 0; i < count; i++) {
            double time = batch_at(&series[i], series[i].batches->len - 1)->median_ns;
            if (!best[i] || time < best[i] * GAIN) {
                best[i] = time;
                last_gain = now;
            }
        }
        bool warm = now - last_gain >= WARM_UP_NS / 2;
        for (size_t i = 0; i < count && warm; i++)
            warm = now - began >= needed_warm_up(series[i].work);
        if (warm || now - began >= MAX_WARM_UP_NS)
            return true;
    }
}

static zv_estimate estimate_batches(const zv_series *series, size_t begin, size_t end)
{
    g_autofree double *medians = g_new(double, end - begin);
    for (size_t i = begin; i < end; i++)
        medians[i - begin] = batch_at(series, i)->median_ns;
    zv_estimate estimate;
    zv_estimate_median(medians, end - begin, &estimate);
    return estimate;
}

static bool is_precise(zv_estimate estimate, double precision)
{
    return estimate.high - estimate.value <= precision * estimate.value &&
           estimate.value - estimate.low <= precision * estimate.value;
}

/* Whether the earlier and the later batches disagree beyond both noise and the precision. */
static bool has_drifted(const zv_series *series, double precision)
{
    size_t count = series->batches->len;
    zv_estimate early = estimate_batches(series, 0, count / 2);
    zv_estimate late = estimate_batches(series, count / 2, count);
    return (early.low > late.high || late.low > early.high) &&
           fabs(early.value - late.value) > 2 * precision * late.value;
}

static bool is_clear_loser(const zv_series *series, double give_up_ns)
{
    for (size_t i = 0; i < series->batches->len; i++)
        if (batch_at(series, i)->median_ns <= give_up_ns)
            return false;
    return give_up_ns > 0;
}

/* Short kernels' times go through a cycle, with the order of the works and with the memory that a
 * driver takes in turn. So neighbouring batches are pooled, as soon as there are enough of them. */
static zv_estimate estimate_pools(const zv_series *series, double *times)
{
    size_t batches = series->batches->len, size = MAX_POOL;
    while (size > 1 && batches / size < MIN_POOLS)
        size /= 2;
    size_t count = batches / size;
    g_autofree double *medians = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        size_t first = samples_before(series, i * size);
        size_t length = samples_before(series, (i + 1) * size) - first;
        zv_sort(times + first, length);
        medians[i] = zv_fine_median(times + first, length);
    }
    zv_estimate estimate;
    zv_estimate_median(medians, count, &estimate);
    return estimate;
}

static void summarize(zv_series *series, double precision)
{
    size_t count = series->samples->len, batches = series->batches->len;
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < batches; i++)
        values[i] = batch_at(series, i)->host_ns;
    series->host_ns = zv_sort_for_median(values, batches);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)g_array_index(series->samples, zv_sample, i).timing.duration_ns;
    zv_estimate by_pool = estimate_pools(series, values);
    double median = zv_sort_for_median(values, count);
    series->quartiles_ns[0] = values[zv_quantile_index(count, 0.25)];
    series->quartiles_ns[1] = values[zv_quantile_index(count, 0.75)];

    /* The interval is the pools', widened if need be to hold the median of all samples. */
    series->median_ns = (zv_estimate){median, median < by_pool.low ? median : by_pool.low,
                                      median > by_pool.high ? median : by_pool.high};
    /* That median lies on a tick of the clock, which no more sampling can mend. */
    series->converged = is_precise(by_pool, precision) &&
                        series->median_ns.high - series->median_ns.low <= 2 * precision * median;
}

/* Whether there is enough. After a change of speed, only the later batches count. */
static bool review(zv_series *series, size_t count, const zv_sampling *sampling, bool may_end)
{
    unsigned batches = series->batches->len;
    bool drifted = false, precise = may_end && batches >= SETTLED_BATCHES, losers = true;
    for (size_t i = 0; i < count; i++) {
        drifted = drifted || has_drifted(&series[i], sampling->precision);
        if (precise)
            summarize(&series[i], sampling->precision);
        precise = precise && series[i].converged;
        losers = losers && is_clear_loser(&series[i], sampling->give_up_ns);
    }
    for (size_t i = 0; i < count && drifted; i++)
        drop_batches(&series[i], batches / 2);
    return losers || (precise && !drifted);
}

bool zv_sample_works(zv_series *series, size_t count, const zv_sampling *sampling, GError **error)
{
    for (size_t i = 0; i < count; i++)
        series[i] = (zv_series){series[i].work, g_array_new(false, false, sizeof(zv_sample)),
                                g_array_new(false, false, sizeof(zv_batch_summary)), .repeats = 1};
    uint64_t began = zv_now_ns();
    if (!(sampling->at_speed ? run_round : warm_up)(series, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        drop_batches(&series[i], series[i].batches->len);

    uint64_t warm = zv_now_ns(), spent = 0;
    for (unsigned rounds = 1, next_review = MIN_BATCHES;; rounds++) {
        if (!run_round(series, count, error))
            return false;
        spent = zv_now_ns() - warm;
        if (rounds >= MIN_BATCHES && spent >= sampling->limit_ns)
            break;
        if (rounds < next_review)
            continue;
        /* A review sorts all batches, so they grow rarer. */
        next_review = rounds + 1 + rounds / 16;
        if (review(series, count, sampling, spent >= sampling->min_ns))
            break;
    }
    for (size_t i = 0; i < count; i++) {
        series[i].warm_up_ns = warm - began;
        series[i].sampling_ns = spent;
        summarize(&series[i], sampling->precision);
    }
    return true;
}

void zv_series_clear(zv_series *series)
{
    g_clear_pointer(&series->samples, g_array_unref);
    g_clear_pointer(&series->batches, g_array_unref);
}

zv_estimate zv_series_ratio(const zv_series *above, const zv_series *below)
{
    zv_estimate a = above->median_ns, b = below->median_ns;
    double ratio = a.value / b.value;
    return (zv_estimate){ratio, ratio / exp(hypot(log(a.value / a.low), log(b.high / b.value))),
                         ratio * exp(hypot(log(a.high / a.value), log(b.value / b.low)))};
}
