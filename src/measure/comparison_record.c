/* What a comparison leaves in the profile. */
#include <math.h>

#include "measure/comparison.h"
#include "profile/notes.h"

static uint32_t define_site(const zv_work *work, const char *name, zv_writer *writer,
                            uint32_t device)
{
    const zv_launch *launch = zv_work_main(work);
    const zv_kernel_limits *limits = &launch->kernel->limits;
    zv_site site = {.kind = ZV_KERNEL,
                    .api = work->api,
                    .device = device,
                    .name = name,
                    .max_group_size = limits->max_group_size,
                    .device_max_group_size = work->side->device->max_group_size,
                    .subgroup_size = limits->subgroup_size};
    memcpy(site.group_size, launch->group_size, sizeof site.group_size);
    memcpy(site.group_count, launch->group_count, sizeof site.group_count);
    memcpy(site.matrix_shape, limits->matrix_shape, sizeof site.matrix_shape);
    return zv_define_site(writer, &site);
}

static json_t *work_facts(const zv_work *work)
{
    const zv_kernel *kernel = zv_work_main(work)->kernel;
    const zv_side *side = work->side;
    json_t *facts =
        json_pack("{ss* sO* sO* si}", "max_group_size_source", kernel->limits.max_group_source,
                  "source", json_object_get(side->node.json, "source"), "note",
                  json_object_get(side->node.json, "note"), "launches_per_call", work->steps->len);
    if (kernel->name)
        json_object_set_new(facts, "entry", zv_json_text(kernel->name));
    if (*work->suggested)
        json_object_set_new(facts, "suggested_group_size", zv_json_extent(work->suggested));
    json_t *config = json_object(), *values;
    const char *name;
    json_object_foreach (side->parameters, name, values)
        json_object_set(config, name, json_object_get(work->scope, name));
    json_object_set_new(facts, "config", config);
    return facts;
}

static void add_verdict(json_t *facts, const zv_contender *contender)
{
    if (contender->verdict.fault)
        json_object_set_new(facts, "fault", zv_json_text(contender->verdict.fault));
    if (contender->verdict.fault || contender->checked_against)
        json_object_set_new(facts, "verified", json_boolean(!contender->verdict.fault));
    if (contender->checked_against)
        json_object_set_new(facts, "checked_against", json_string(contender->checked_against));
    if (g_strcmp0(contender->checked_against, "reference") == 0 && !contender->verdict.fault)
        zv_set_number(facts, "max_error", contender->verdict.max_error);
}

static void add_times(json_t *facts, const zv_series *series)
{
    const zv_problem *problem = series->work->rig->problem;
    json_object_set_new(facts, "median_ns", zv_estimate_json(series->median_ns));
    json_object_set_new(facts, "quartiles_ns",
                        json_pack("[ff]", series->quartiles_ns[0], series->quartiles_ns[1]));
    json_object_set_new(facts, "converged", json_boolean(series->converged));
    zv_set_number(facts, "gflops",
                  problem->flops > 0 ? problem->flops / series->median_ns.value : NAN);
    zv_set_number(facts, "gbytes_per_s",
                  problem->bytes > 0 ? problem->bytes / series->median_ns.value : NAN);
    zv_set_number(facts, "host_ns_per_launch", round(series->host_ns));
    zv_set_count(facts, "warm_up_ns", series->warm_up_ns);
    zv_set_count(facts, "sampling_ns", series->sampling_ns);
}

/* Throttled launches stay in the times, flagged, so a device that is always throttled has some. */
static void add_throttling(json_t *facts, const GArray *samples)
{
    g_autofree double *others = g_new(double, samples->len);
    const char *reason = NULL;
    size_t count = 0;
    for (unsigned i = 0; i < samples->len; i++) {
        const zv_sample *sample = &g_array_index(samples, zv_sample, i);
        if (sample->throttled)
            reason = sample->throttled;
        else
            others[count++] = (double)sample->timing.duration_ns;
    }
    if (!reason)
        return;
    json_t *throttling =
        json_pack("{ss sI}", "reason", reason, "calls", (json_int_t)(samples->len - count));
    zv_set_number(throttling, "others_median_ns", zv_sort_for_median(others, count));
    json_object_set_new(facts, "throttling", throttling);
}

static void record_contender(zv_contender *contender, const char *name, zv_writer *writer,
                             uint32_t device)
{
    const GArray *samples = contender->series.samples;
    contender->site = define_site(contender->work, name, writer, device);
    json_t *facts = work_facts(contender->work);
    add_verdict(facts, contender);
    if (samples) {
        add_times(facts, &contender->series);
        add_throttling(facts, samples);
    }
    uint32_t flag = json_object_get(facts, "throttling")
                        ? zv_define_counter(writer, device, "throttled_launch", "", "ze-sysman")
                        : 0;
    zv_note_facts(writer, contender->site, facts);

    uint32_t queue = zv_define_queue(writer, device, name);
    for (unsigned i = 0; samples && i < samples->len; i++) {
        const zv_sample *sample = &g_array_index(samples, zv_sample, i);
        uint64_t span = zv_write_span(writer, &(zv_span){.site = contender->site,
                                                         .queue = queue,
                                                         .thread = zv_thread_id(),
                                                         .start_ns = sample->timing.start_ns,
                                                         .duration_ns = sample->timing.duration_ns,
                                                         .submit_ns = sample->submit_ns});
        if (flag)
            zv_write_counter(writer, &(zv_counter_value){flag, contender->site, span,
                                                         sample->timing.start_ns,
                                                         sample->throttled != NULL});
    }
}

json_t *zv_comparison_record(zv_comparison *comparison, const char *name, zv_writer *writer,
                             const uint32_t devices[ZV_API_COUNT])
{
    const zv_contender *first = &comparison->on[ZV_LEVEL_ZERO],
                       *second = &comparison->on[ZV_VULKAN];
    for (zv_api api = 0; api < ZV_API_COUNT; api++)
        if (comparison->on[api].work)
            record_contender(&comparison->on[api], name, writer, devices[api]);

    const zv_problem *problem = (first->work ? first : second)->work->rig->problem;
    json_t *result = json_pack("{so sO sO* so*}", "name", zv_json_text(name), "sizes",
                               problem->sizes, "type", json_object_get(problem->scope, "type"),
                               "settings", zv_problem_settings(problem));
    zv_set_number(result, "flops", problem->flops);
    zv_set_number(result, "bytes", problem->bytes);
    zv_set_number(result, "max_difference", comparison->max_difference);
    if (first->series.samples && second->series.samples)
        json_object_set_new(result, "ratio",
                            zv_estimate_json(zv_series_ratio(&second->series, &first->series)));
    return result;
}
