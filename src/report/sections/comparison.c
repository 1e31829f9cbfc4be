/* The section of `zevk compare`: one job in full, or a line for each of several. */
#include <math.h>

#include "report/sections/explanation.h"

typedef struct {
    const json_t *result;
    const json_t *on[ZV_API_COUNT]; /* entries of kernels[], or NULL */
} pairing;

static pairing pair_up(const json_t *summary, const json_t *result)
{
    pairing found = {result};
    const json_t *kernel;
    size_t index;
    json_array_foreach (json_object_get(summary, "kernels"), index, kernel) {
        const char *symbol = zv_json_string(kernel, "symbol");
        zv_api api = g_str_equal(zv_text_at(kernel, "api"), zv_api_key(ZV_VULKAN));
        if (!found.on[api] &&
            g_str_equal(symbol ? symbol : zv_text_at(kernel, "name"), zv_text_at(result, "name")))
            found.on[api] = kernel;
    }
    return found;
}

static zv_short_text duration(const json_t *kernel, const char *path)
{
    return zv_duration_text(zv_number_at(kernel, path));
}

static zv_short_text count(const json_t *kernel, const char *path)
{
    return zv_count_text(zv_number_at(kernel, path));
}

static zv_short_text extent(const json_t *kernel, const char *path)
{
    return zv_at(kernel, path) ? zv_extent_text(zv_at(kernel, path)) : zv_short_format("-");
}

static zv_short_text rate(const json_t *kernel, const char *path)
{
    return zv_quantity_text(zv_number_at(kernel, path) * 1e9,
                            g_str_equal(path, "gflops") ? "FLOP/s" : "B/s");
}

static zv_short_text verdict(const json_t *kernel, const char *path)
{
    if (!json_is_boolean(zv_at(kernel, path)))
        return zv_short_format("%s", kernel ? "not checked" : "-");
    if (json_is_false(zv_at(kernel, path)))
        return zv_short_format("WRONG");
    bool by_reference = g_str_equal(zv_text_at(kernel, "checked_against"), "reference");
    return zv_short_format("%s", by_reference ? "verified" : "the APIs agree");
}

static zv_short_text interval(const json_t *kernel, const char *path)
{
    return zv_interval_text(zv_number_at(zv_at(kernel, path), "low"),
                            zv_number_at(zv_at(kernel, path), "high"));
}

static zv_short_text quartiles(const json_t *kernel, const char *path)
{
    const json_t *pair = zv_at(kernel, path);
    return pair ? zv_interval_text(json_number_value(json_array_get(pair, 0)),
                                   json_number_value(json_array_get(pair, 1)))
                : zv_short_format("-");
}

static zv_short_text extremes(const json_t *kernel, const char *path)
{
    return zv_interval_text(zv_number_at(zv_at(kernel, path), "min"),
                            zv_number_at(zv_at(kernel, path), "max"));
}

static zv_short_text timed_count(const json_t *kernel, const char *path)
{
    return zv_at(kernel, "time_ns") ? count(kernel, path) : zv_short_format("-");
}

/* A driver that ignores the extension leaves only a weaker limit. */
static zv_short_text kernel_limit(const json_t *kernel, const char *path)
{
    const char *source = zv_text_at(kernel, "max_group_size_source");
    bool weaker = g_str_equal(zv_text_at(kernel, "api"), zv_api_key(ZV_LEVEL_ZERO)) &&
                  !g_str_equal(source, "kernel");
    return weaker ? zv_short_format("%s (from the %s)", count(kernel, path).text, source)
                  : count(kernel, path);
}

static void print_sides(const json_t *summary, const pairing *pair, FILE *out)
{
    static const struct {
        const char *label, *path;
        zv_short_text (*text)(const json_t *kernel, const char *path);
    } rows[] = {
        {"Result", "verified", verdict},
        {"Median time", "time_ns.median", duration},
        {"  95% interval", "median_ns", interval},
        {"  middle half", "quartiles_ns", quartiles},
        {"  min to max", "time_ns", extremes},
        {"  launches timed", "calls", timed_count},
        {"Arithmetic", "gflops", rate},
        {"Memory traffic", "gbytes_per_s", rate},
        {"Host cost per launch", "host_ns_per_launch", duration},
        {"Group size", "group_size", extent},
        {"  kernel's maximum", "max_group_size", kernel_limit},
        {"  device's maximum", "device_max_group_size", count},
        {"  driver's suggestion", "suggested_group_size", extent},
        {"Matrix shape", "matrix_shape", extent},
    };
    const json_t *device = zv_referent(summary, "devices", pair->on[ZV_LEVEL_ZERO], "device");
    g_autofree char *titles =
        g_strdup_printf("|>%s|>Vulkan", device ? zv_device_api_title(device) : "Level Zero");
    zv_table *table = zv_table_new(titles);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        zv_short_text first = rows[i].text(pair->on[ZV_LEVEL_ZERO], rows[i].path);
        zv_short_text second = rows[i].text(pair->on[ZV_VULKAN], rows[i].path);
        if (g_str_equal(first.text, "-") && g_str_equal(second.text, "-"))
            continue;
        zv_table_add(table, rows[i].label);
        zv_table_add(table, first.text);
        zv_table_add(table, second.text);
    }
    zv_table_print(table, out);
}

char *zv_comparison_sentence(const json_t *result)
{
    double ratio = zv_number_at(result, "ratio.value");
    double low = zv_number_at(result, "ratio.low"), high = zv_number_at(result, "ratio.high");
    if (!(ratio > 0))
        return NULL;
    if (isnan(low + high))
        return g_strdup_printf(
            "Vulkan took %.3g times as long, from too few launches for an interval.", ratio);
    if (low <= 1 && high >= 1)
        return g_strdup_printf(
            "Neither is faster: Vulkan takes %#.4g to %#.4g times as long (95%% interval).", low,
            high);
    return g_strdup_printf("%s is %#.4g times as fast (95%% interval %#.4g to %#.4g).",
                           zv_api_title(ratio < 1), ratio > 1 ? ratio : 1 / ratio,
                           ratio > 1 ? low : 1 / high, ratio > 1 ? high : 1 / low);
}

static void print_throttling(const json_t *kernel, const char *prefix, FILE *out)
{
    const char *others = "throttling.others_median_ns";
    zv_print(out, "%s%s was throttled (%s) in %s of %s timed launches%s%s.", prefix,
             zv_api_title_of(kernel), zv_text_at(kernel, "throttling.reason"),
             count(kernel, "throttling.calls").text, count(kernel, "calls").text,
             zv_at(kernel, others) ? "; the median of the others is " : "",
             zv_at(kernel, others) ? duration(kernel, others).text : "");
}

static zv_short_text conditions(const json_t *summary)
{
    return zv_short_format("%s caches%s", zv_text_at(summary, "comparison.cache"),
                           json_is_true(zv_at(summary, "comparison.sustained")) ? ", sustained load"
                                                                                : "");
}

/* What a reader must know to trust the figures. */
static void print_caveats(const json_t *summary, const pairing *pair, const char *prefix, FILE *out)
{
    for (zv_api api = 0; api < ZV_API_COUNT; api++) {
        const char *why = zv_json_string(json_object_get(pair->result, "missing"), zv_api_key(api));
        if (why)
            zv_print(out, "%s%s did not run: %s.", prefix, zv_api_title(api), why);
        if (zv_at(pair->on[api], "fault"))
            zv_print(out, "%s%s is WRONG, and gets no time: %s.", prefix, zv_api_title(api),
                     zv_text_at(pair->on[api], "fault"));
        if (zv_at(pair->on[api], "throttling"))
            print_throttling(pair->on[api], prefix, out);
        if (json_is_false(zv_at(pair->on[api], "converged")))
            zv_print(out, "%s%s's median was not known to %g%% at the time limit.", prefix,
                     zv_api_title(api), 100 * zv_number_at(summary, "comparison.precision"));
    }
}

static void print_in_full(const json_t *summary, const json_t *result, FILE *out)
{
    pairing pair = pair_up(summary, result);
    g_autofree char *label = zv_problem_label(result);
    zv_print_heading(out, "%s, %s", label, conditions(summary).text);
    print_sides(summary, &pair, out);
    fputc('\n', out);
    g_autofree char *sentence = zv_comparison_sentence(result);
    if (sentence && json_array_size(json_object_get(summary, "processes")) == 1)
        zv_print(out, "%s", sentence);
    print_caveats(summary, &pair, "", out);
    for (zv_api api = 0; api < ZV_API_COUNT; api++) {
        double launches = zv_number_at(pair.on[api], "launches_per_call");
        if (zv_at(pair.on[api], "note"))
            zv_print(out, "%s: %s.", zv_api_title(api), zv_text_at(pair.on[api], "note"));
        if (launches > 1)
            zv_print(out, "%s's time covers %.0f launches.", zv_api_title(api), launches);
    }
    if (zv_at(result, "group_difference"))
        zv_print(out, "The group sizes differ: %s.", zv_text_at(result, "group_difference"));
}

static void add_line(zv_table *table, const pairing *pair)
{
    double ratio = zv_number_at(pair->result, "ratio.value");
    double low = zv_number_at(pair->result, "ratio.low"),
           high = zv_number_at(pair->result, "ratio.high");
    /* The rate that says more: arithmetic where there is much of it for each byte. */
    double intensity = zv_number_at(pair->result, "flops") / zv_number_at(pair->result, "bytes");
    const char *path = intensity > 8 || !zv_at(pair->result, "bytes") ? "gflops" : "gbytes_per_s";
    zv_table_add(table, zv_text_at(pair->result, "name"));
    for (zv_api api = 0; api < ZV_API_COUNT; api++) {
        zv_table_add(table, zv_at(pair->on[api], "fault")
                                ? "WRONG"
                                : duration(pair->on[api], "time_ns.median").text);
        zv_table_add(table, rate(pair->on[api], path).text);
    }
    if (low > 1 || high < 1)
        zv_table_addf(table, "%s %.2fx", zv_api_title(ratio < 1), MAX(ratio, 1 / ratio));
    else
        zv_table_add(table, isnan(low) ? "-" : "neither");
}

static void print_in_brief(const json_t *summary, const json_t *results, FILE *out)
{
    zv_print_heading(out, "Median times, %s", conditions(summary).text);
    zv_table *table = zv_table_new("Job|>Level Zero|>|>Vulkan|>|Faster");
    const char *name;
    const json_t *result;
    json_object_foreach ((json_t *)results, name, result) {
        pairing pair = pair_up(summary, result);
        add_line(table, &pair);
    }
    zv_table_print(table, out);
    fputc('\n', out);
    json_object_foreach ((json_t *)results, name, result) {
        pairing pair = pair_up(summary, result);
        g_autofree char *prefix = g_strconcat(name, ": ", NULL);
        print_caveats(summary, &pair, prefix, out);
    }
}

static void print_sharing(const json_t *sharing, FILE *out)
{
    zv_print(out, "Memory: %s; %s copied.", zv_text_at(sharing, "description"),
             zv_bytes_text(zv_number_at(sharing, "bytes_copied")).text);
    if (json_is_false(zv_at(sharing, "same_device")))
        zv_print(out, "The two sides ran on different devices.");
    if (zv_at(sharing, "refused"))
        zv_print(out, "Better routes failed: %s.", zv_text_at(sharing, "refused"));
}

/* Among many jobs, only what was asked for is shown. */
static void print_explanation(const json_t *summary, const json_t *result, size_t jobs, FILE *out)
{
    pairing pair = pair_up(summary, result);
    bool raw = json_is_true(zv_at(summary, "comparison.raw_counters"));
    bool asked = false, any = false;
    for (zv_api api = 0; api < ZV_API_COUNT; api++) {
        const json_t *kernel = pair.on[api];
        asked =
            asked || zv_at(kernel, "sweep") || (raw && json_object_size(zv_at(kernel, "counters")));
        any = any || asked || json_object_size(zv_at(kernel, "counters")) ||
              json_object_size(zv_at(kernel, "counter_sources")) || zv_at(kernel, "roofline");
    }
    if ((jobs > 2 && !asked) || !any)
        return;
    if (jobs > 1)
        zv_print_heading(out, "More on %s", zv_text_at(result, "name"));
    zv_print_quantities(pair.on, raw, out);
    zv_print_roofline(pair.on, out);
    zv_print_sweeps(pair.on, out);
}

static bool same_problem(const json_t *one, const json_t *other)
{
    g_autofree char *first = zv_problem_label(one), *second = zv_problem_label(other);
    return g_str_equal(first, second);
}

/* The first result of each name: every rank, and every run, gives one. Where their problems
 * differ, no pooled time belongs to any of them, so the name goes to `mixed` instead. */
static json_t *results_by_name(const json_t *summary, json_t *mixed)
{
    json_t *results = json_object(), *result;
    size_t index;
    json_array_foreach (zv_at(summary, "comparison.results"), index, result) {
        const char *name = zv_text_at(result, "name");
        const json_t *first = json_object_get(results, name);
        if (!first)
            json_object_set(results, name, result);
        else if (!same_problem(first, result))
            json_object_set(mixed, name, result);
    }
    const char *name;
    json_object_foreach (mixed, name, result)
        json_object_del(results, name);
    return results;
}

void zv_print_comparison(const json_t *summary, FILE *out)
{
    g_autoptr(json_t) mixed = json_object();
    g_autoptr(json_t) results = results_by_name(summary, mixed);
    const json_t *result;
    const char *name;
    json_object_foreach (mixed, name, result)
        zv_print(out, "%s ran with different sizes, types or settings, so it has no pooled time.",
                 name);
    if (json_object_size(results) > 2)
        print_in_brief(summary, results, out);
    else
        json_object_foreach (results, name, result)
            print_in_full(summary, result, out);
    if (json_object_get(summary, "sharing"))
        print_sharing(json_object_get(summary, "sharing"), out);
    json_object_foreach (results, name, result)
        print_explanation(summary, result, json_object_size(results), out);
}
