#include <math.h>

#include "model/tuning.h"
#include "report/sections.h"

enum { MOST_SEARCHES = 32, MOST_ROWS = 8, FASTEST_SHOWN = 5, MOST_SHARDS = 100000 };

static const struct {
    const char *status, *phrase;
} failures[] = {{"correctness", "gave a wrong result"},
                {"compile", "did not compile"},
                {"runtime", "could not run"},
                {"timeout", "hung"},
                {"correct", NULL}};

static void print_title(const json_t *search, FILE *out)
{
    const char *job = zv_text_at(search, "job"), *device = zv_text_at(search, "device");
    if (zv_at(search, "api"))
        zv_print_heading(out, "Tuning %s: %s on %s", job, zv_device_api_title(search), device);
    else
        zv_print_heading(out, "%s %s%s%s", zv_at(search, "replayed") ? "Replay of" : "Space of",
                         job, *device ? ", measured on " : "", device);
    g_autofree char *problem = zv_problem_label(search);
    if (*problem)
        zv_print(out, "%s", problem);
}

/* A configuration without the parameters that have only one value. */
static char *varying_text(const json_t *search, const json_t *config)
{
    g_autoptr(json_t) varying = json_object();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)config, name, value)
        if (json_array_size(json_object_get(zv_at(search, "space.parameters"), name)) != 1)
            json_object_set(varying, name, value);
    return json_object_size(config) ? zv_config_text(json_object_size(varying) ? varying : config)
                                    : g_strdup("(nothing to choose)");
}

/* What tells a configuration from the others in a table's first rows. */
static char *distinguishing_text(const json_t *search, const json_t *rows, size_t count, size_t row)
{
    g_autoptr(json_t) differing = json_object();
    json_t *config = zv_at(json_array_get(rows, row), "config"), *value;
    const char *name;
    json_object_foreach (config, name, value)
        for (size_t i = 0; i < zv_rows_shown(rows, count); i++)
            if (!zv_same_at(config, zv_at(json_array_get(rows, i), "config"), name))
                json_object_set(differing, name, value);
    return varying_text(search, json_object_size(differing) ? differing : config);
}

static void print_counts(const json_t *search, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%.0f of ", zv_number_at(search, "evaluated"));
    if (zv_at(search, "space.size"))
        g_string_append_printf(line, "%.0f configurations", zv_number_at(search, "space.size"));
    else
        g_string_append_printf(line, "up to %.3g configurations",
                               zv_number_at(search, "space.combinations"));
    g_string_append_printf(line, " evaluated (%s search)", zv_text_at(search, "strategy"));
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        double count = zv_number_at(zv_at(search, "statuses"), failures[i].status);
        if (count > 0 && failures[i].phrase)
            g_string_append_printf(line, ", %.0f %s", count, failures[i].phrase);
    }
    zv_print(out, "%s.", line->str);
}

static void print_shards(const json_t *search, FILE *out)
{
    const json_t *shards = zv_at(search, "shards"), *shard;
    double count = zv_number_at(json_array_get(shards, 0), "count");
    if (!(count >= 1 && count <= MOST_SHARDS) ||
        zv_number_at(search, "evaluated") == zv_number_at(search, "space.size"))
        return;
    g_autofree bool *found = g_new0(bool, (size_t)count);
    size_t index;
    json_array_foreach (shards, index, shard) {
        double number = zv_number_at(shard, "index");
        if (zv_number_at(shard, "count") == count && number >= 0 && number < floor(count))
            found[(size_t)number] = true;
    }
    g_autoptr(json_t) missing = json_array();
    for (index = 0; index < (size_t)count; index++)
        if (!found[index])
            json_array_append_new(missing, json_integer((json_int_t)index));
    g_autofree char *list = zv_ranks_label(missing, (double)json_array_size(missing));
    if (*list)
        zv_print(out, "Of %.0f shards, these are not here: %s.", count, list);
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(zv_at(object, key));
}

static zv_short_text spread_text(const json_t *estimate)
{
    double value = zv_number_at(estimate, "value");
    return zv_percent_text(
        fmax(zv_number_at(estimate, "high") - value, value - zv_number_at(estimate, "low")) /
        value);
}

static void print_finalists(const json_t *search, FILE *out)
{
    g_autoptr(json_t) finalists = json_copy(zv_at(search, "finalists"));
    zv_sort_descending(finalists, "ratio.value");
    zv_table *table = zv_table_new("Measured again, in turns|>Time|>+/-|>Energy|>Ratio|");
    for (size_t i = zv_rows_shown(finalists, MOST_ROWS); i--;) {
        const json_t *finalist = json_array_get(finalists, i);
        g_autofree char *config = distinguishing_text(search, finalists, MOST_ROWS, i);
        zv_table_add(table, config);
        zv_table_add_duration(table, zv_number_at(finalist, "median_ns.value"));
        zv_table_add(table, spread_text(zv_at(finalist, "median_ns")).text);
        zv_table_add(table, zv_quantity_text(zv_number_at(finalist, "energy_j.value"), "J").text);
        zv_table_addf(table, zv_at(finalist, "ratio") ? "%.2f" : "-",
                      zv_number_at(finalist, "ratio.value"));
        g_autofree char *roles = g_strconcat(is_set(finalist, "winner")   ? "best "
                                             : is_set(finalist, "tie")    ? "tie "
                                             : zv_at(finalist, "message") ? "failed "
                                                                          : "",
                                             is_set(finalist, "original") ? "original " : "",
                                             is_set(finalist, "suggested") ? "driver's " : "",
                                             is_set(finalist, "earlier") ? "earlier" : "", NULL);
        zv_table_add(table, g_strstrip(roles));
    }
    fputc('\n', out);
    zv_table_print(table, out);
    fputc('\n', out);
}

static void print_fastest(const json_t *evaluations, const json_t *search, FILE *out)
{
    g_autoptr(json_t) rows = json_array();
    size_t index;
    json_t *evaluation;
    json_array_foreach (evaluations, index, evaluation)
        json_array_append_new(rows, json_pack("{sOsOsf}", "evaluation", evaluation, "config",
                                              zv_at(evaluation, "config"), "merit",
                                              -zv_tuning_cost(search, evaluation)));
    zv_sort_descending(rows, "merit");
    zv_table *table = zv_table_new("Configuration|>Time|>Energy");
    for (index = 0; index < zv_rows_shown(rows, FASTEST_SHOWN); index++) {
        evaluation = zv_at(json_array_get(rows, index), "evaluation");
        g_autofree char *config = distinguishing_text(search, rows, FASTEST_SHOWN, index);
        zv_table_add(table, config);
        zv_table_add_duration(table, zv_number_at(evaluation, "time_ns"));
        zv_table_add(table, zv_quantity_text(zv_number_at(evaluation, "energy_j"), "J").text);
    }
    fputc('\n', out);
    zv_table_print(table, out);
    fputc('\n', out);
}

static void print_gain(const json_t *search, const char *role, const char *title, FILE *out)
{
    size_t index;
    const json_t *finalist;
    json_array_foreach (zv_at(search, "finalists"), index, finalist) {
        const json_t *ratio = zv_at(finalist, "ratio");
        const char *gain = zv_at(finalist, "energy_j") ? "as much energy" : "as long";
        if (!is_set(finalist, role))
            continue;
        if (is_set(finalist, "winner"))
            zv_print(out, "%s is the best already.", title);
        else if (!ratio)
            zv_print(out, "%s could not be measured. %s", title, zv_text_at(finalist, "message"));
        else if (!zv_at(ratio, "low"))
            zv_print(out, "%s takes %.2f times %s, from too few samples to be sure.", title,
                     zv_number_at(ratio, "value"), gain);
        else
            zv_print(out, "%s %stakes %.2f times %s (%.2f to %.2f, 95%% interval).", title,
                     is_set(finalist, "tie") ? "ties with it: it " : "",
                     zv_number_at(ratio, "value"), gain, zv_number_at(ratio, "low"),
                     zv_number_at(ratio, "high"));
    }
}

static void print_first_failures(const json_t *evaluations, const json_t *search, FILE *out)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(failures); kind++) {
        size_t index;
        const json_t *evaluation;
        json_array_foreach (evaluations, index, evaluation) {
            const char *message = zv_json_string(evaluation, "message");
            if (!message || !g_str_equal(zv_text_at(evaluation, "status"), failures[kind].status))
                continue;
            g_autofree char *config = varying_text(search, zv_at(evaluation, "config"));
            g_autofree char *start = g_strndup(message, (size_t)3 * ZV_COLUMNS);
            zv_print(out, "- %s %s: %s", config,
                     failures[kind].phrase ? failures[kind].phrase : "is correct, but",
                     g_strchomp(g_strdelimit(start, "\n\t", ' ')));
            break;
        }
    }
}

static void print_counters(const json_t *counters, FILE *out)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const json_t *ranking = zv_at(counters, "ranking");
    for (size_t i = 0; i < zv_rows_shown(ranking, MOST_ROWS); i++) {
        const json_t *entry = json_array_get(ranking, i);
        if (is_set(entry, "follows"))
            g_string_append_printf(names, "%s%s (%.2f)", names->len ? ", " : "",
                                   zv_text_at(entry, "counter"),
                                   zv_number_at(entry, "correlation"));
    }
    if (names->len)
        zv_print(out, "Counters that follow the time, with their rank correlation: %s.",
                 names->str);
    else if (counters)
        zv_print(out, "No counter follows the time: %s.",
                 ranking ? "none does so beyond chance" : zv_text_at(counters, "inconclusive"));
}

static void print_search(const json_t *tuning, const json_t *search, FILE *out)
{
    g_autoptr(json_t) evaluations = zv_tuning_evaluations(tuning, search);
    print_title(search, out);
    print_counts(search, out);
    print_shards(search, out);
    print_first_failures(evaluations, search, out);
    if (!zv_at(search, "best")) {
        zv_print(out, zv_at(search, "statuses.correct")
                          ? "No configuration could be measured well, and stay correct."
                          : "No configuration was correct.");
        return;
    }
    if (json_is_array(zv_at(search, "finalists")))
        print_finalists(search, out);
    else
        print_fastest(evaluations, search, out);
    g_autofree char *config = varying_text(search, zv_at(search, "best.config"));
    zv_print(out, "Best: %s", config);
    print_gain(search, "original", "The original", out);
    print_gain(search, "suggested", "The driver's suggestion", out);
    print_gain(search, "earlier", "The earlier run's winner", out);
    print_counters(zv_at(search, "counters"), out);
    if (g_str_equal(zv_text_at(search, "checked_against"), "default_configuration"))
        zv_print(out, "The job has no reference, so results were checked against the original's.");
    if (!zv_at(search, "finalists") && !zv_at(search, "replayed"))
        zv_print(out, "The finalists have not been measured together, so the best may be lucky. "
                      "zevk tune --resume does that.");
}

void zv_print_tuning(const json_t *summary, FILE *out)
{
    const json_t *tuning = zv_at(summary, "tuning"), *searches = zv_at(tuning, "searches");
    for (size_t i = 0; i < zv_rows_shown(searches, MOST_SEARCHES); i++)
        print_search(tuning, json_array_get(searches, i), out);
    zv_print_rest(searches, MOST_SEARCHES, out);
}

void zv_print_spaces(const json_t *document, FILE *out)
{
    size_t index;
    const json_t *search;
    json_array_foreach (zv_at(document, "searches"), index, search) {
        print_title(search, out);
        const char *name;
        json_t *values;
        json_object_foreach (zv_at(search, "space.parameters"), name, values) {
            g_autofree char *list = json_dumps(values, JSON_REAL_PRECISION(15));
            zv_print(out, "  %s: %s", name, list);
        }
        if (zv_at(search, "space.size"))
            zv_print(out, "%.0f of %.0f combinations meet the conditions.",
                     zv_number_at(search, "space.size"),
                     zv_number_at(search, "space.combinations"));
        else
            zv_print(out, "%.3g combinations: too many to list, so the space is sampled.",
                     zv_number_at(search, "space.combinations"));
    }
}
