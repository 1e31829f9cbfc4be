/* The space of a side: its own parameters, and the choices that it leaves to zevk. */
#include "tune/bench.h"

#include <unistd.h>
#include <zlib.h>

#include "base/confine.h"
#include "base/text.h"
#include "expr/expr.h"
#include "measure/build.h"
#include "tune/space.h"
#include "tune/winner.h"

typedef struct {
    const zv_side *side;
    const zv_work *probe;
    json_t *parameters, *conditions, *constants, *definitions, *original;
} draft;

static void add_lets(draft *d)
{
    const char *name;
    json_t *written;
    json_object_foreach (zv_at(d->side->node.json, "let"), name, written) {
        json_t *set = json_object_get(d->side->settings, name);
        if (set || !json_is_string(written))
            json_object_set(d->constants, name, set ? set : written);
        else
            json_object_set(d->definitions, name, written);
    }
}

static void add_matrix_shapes(draft *d)
{
    const GArray *shapes = d->side->shapes;
    json_t *set = json_object_get(d->side->defaults, "matrix");
    if (shapes->len < 2 && !set)
        return;
    json_t *table = json_object(), *names = json_array();
    for (unsigned i = 0; i < shapes->len; i++) {
        const zv_matrix_shape *shape = &g_array_index(shapes, zv_matrix_shape, i);
        g_autofree char *name = zv_matrix_shape_name(shape);
        json_object_set_new(table, name, zv_matrix_shape_json(shape));
        json_array_append_new(names, json_string(name));
    }
    json_object_set(d->original, "matrix", set ? set : json_array_get(names, 0));
    json_object_set_new(d->parameters, "matrix", names);
    json_object_set_new(d->constants, "__matrix_shapes", table);
    json_object_set_new(d->definitions, "matrix", json_string("__matrix_shapes[matrix]"));
}

/* 0 leaves the size to the driver. A Level Zero kernel names its own, which can be a parameter. */
static void add_subgroup_sizes(draft *d)
{
    const json_t *sizes = zv_at(d->side->scope, "device.subgroup_sizes");
    if (d->side->device->identity.api != ZV_VULKAN || json_array_size(sizes) < 2 ||
        d->side->shapes->len || zv_at(d->side->node.json, "subgroup_size") ||
        zv_at(d->original, "subgroup_size"))
        return;
    json_t *values = json_pack("[i]", 0);
    json_array_extend(values, (json_t *)sizes);
    json_object_set_new(d->parameters, "subgroup_size", values);
    json_object_set_new(d->original, "subgroup_size", json_integer(0));
}

/* One to three extents as the text of a list of at least three. */
static char *extent_text(const json_t *written)
{
    GString *text = g_string_new("(");
    for (size_t i = 0; i < MAX(json_array_size(written), 1); i++) {
        const json_t *item = json_is_array(written) ? json_array_get(written, i) : written;
        g_autoptr(json_t) part =
            json_is_string(item) ? json_incref((json_t *)item) : zv_expr_literal(item);
        g_string_append_printf(text, "(%s), ", json_string_value(part));
    }
    return g_string_free(g_string_append(text, "1, 1)"), false);
}

/* Whether one of a launch's extents depends on a parameter that has several values, or on `also`.
 */
static bool depends(const draft *d, const char *key, const char *also)
{
    const json_t *written = zv_at(d->side->node.json, key);
    const char *slots[ZV_MAX_AXES + 4] = {"max_group_size", "group_size"}, *name;
    size_t count = 2;
    json_t *values;
    json_object_foreach (d->parameters, name, values)
        if (json_array_size(values) > 1 && count < ZV_MAX_AXES + 2)
            slots[count++] = name;
    g_autofree char *text = written ? extent_text(written) : NULL;
    g_autoptr(zv_expr) expr =
        text ? zv_expr_compile_with(text, d->probe->scope, d->definitions, slots, NULL) : NULL;
    for (size_t i = 0; expr && i < count; i++)
        if (zv_expr_reads(expr, i) && (also ? g_str_equal(slots[i], also) : i >= 2))
            return true;
    return false;
}

static bool may_choose_group(const draft *d)
{
    const json_t *launch = d->side->node.json;
    bool fixed_work = !zv_at(launch, "group_count") || depends(d, "group_count", "group_size");
    return !zv_at(launch, "group_size") || (fixed_work && !depends(d, "group_size", NULL));
}

/* Powers of two, and between them the multiples of 32 that are at most an eighth apart. */
static bool is_round(uint32_t size)
{
    return (size & (size - 1)) == 0 || (size % 32 == 0 && size >> __builtin_ctz(size) < 8);
}

static json_t *group_values(const draft *d, int axis, uint32_t most, bool global_varies)
{
    const zv_work *probe = d->probe;
    const zv_launch *launch = zv_work_main(probe);
    uint32_t divides = probe->rules.divides[axis], global = probe->global_size[axis];
    bool spanned = global
                       ? global > 1 || global_varies
                       : axis == 0 || launch->group_count[axis] > 1 || launch->group_size[axis] > 1;
    json_t *values = json_array();
    for (uint32_t size = 1; size <= MIN(most, d->side->device->max_group_extent[axis]); size++) {
        bool divisor = divides && divides % size == 0;
        bool round = (!divides || global_varies) && is_round(size) &&
                     (!global || global_varies || size / 2 < global);
        if (size == launch->group_size[axis] ||
            (spanned && (divisor || round || size == probe->suggested[axis])))
            json_array_append_new(values, json_integer(size));
    }
    return values;
}

/* With several variants only the device's limit is known here. Each kernel's own is checked once it
 * is compiled. */
static void add_group_sizes(draft *d, bool one_variant)
{
    const zv_launch *launch = zv_work_main(d->probe);
    const zv_kernel_limits *limits = &launch->kernel->limits;
    const json_t *global = zv_at(d->side->node.json, "global_size");
    bool global_varies = depends(d, "global_size", NULL) && json_is_array(global);
    uint32_t most =
        MIN(one_variant ? limits->max_group_size : UINT32_MAX, d->side->device->max_group_size);
    g_autoptr(GString) volume = g_string_new(NULL);
    for (int axis = 0; axis < 3; axis++) {
        const char *key = zv_group_keys[axis];
        g_autoptr(json_t) values =
            group_values(d, axis, most, global_varies && (size_t)axis < json_array_size(global));
        if (limits->required_group_size[axis] || zv_at(d->original, key) ||
            json_array_size(values) < 2) {
            g_string_append_printf(volume, "%u * ", launch->group_size[axis]);
            continue;
        }
        g_string_append_printf(volume, "%s * ", key);
        json_object_set(d->parameters, key, values);
        zv_set_count(d->original, key, launch->group_size[axis]);
        g_autofree char *extents = global_varies ? extent_text(global) : NULL;
        if (extents && d->probe->rules.divides[axis] &&
            !depends(d, "global_size", "max_group_size"))
            json_array_append_new(d->conditions,
                                  json_sprintf("%s[%d] %% %s == 0", extents, axis, key));
    }
    json_array_append_new(d->conditions, json_sprintf("%s1 <= %u", volume->str, most));
    if (one_variant && limits->group_multiple && zv_at(d->parameters, "group_x"))
        json_array_append_new(d->conditions,
                              json_sprintf("group_x %% %u == 0", limits->group_multiple));
}

static bool has_variants(const json_t *parameters)
{
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)parameters, name, values)
        if (json_array_size(values) > 1)
            return true;
    return false;
}

static json_t *suggested_config(const draft *d)
{
    const uint32_t *suggested = d->probe->suggested;
    if (!zv_group_check(&d->probe->rules, suggested, NULL))
        return NULL;
    g_autoptr(json_t) config = json_copy(d->original);
    bool searched = false;
    for (int axis = 0; axis < 3; axis++) {
        bool varies = json_array_size(json_object_get(d->parameters, zv_group_keys[axis])) > 1;
        searched |= varies;
        if (varies)
            zv_set_count(config, zv_group_keys[axis], suggested[axis]);
        else if (suggested[axis] != zv_work_main(d->probe)->group_size[axis])
            return NULL;
    }
    return searched ? g_steal_pointer(&config) : NULL;
}

/* Returns whether there is more than one source to compile. */
static bool describe_space(const zv_side *side, const zv_work *probe, json_t *description)
{
    draft d = {side,
               probe,
               json_copy(side->parameters),
               json_array(),
               json_copy(side->scope),
               json_object(),
               json_copy(side->defaults)};
    json_array_extend(d.conditions, zv_at(side->node.json, "conditions"));
    add_matrix_shapes(&d);
    const char *name;
    json_t *value;
    json_object_foreach (side->defaults, name, value)
        if (!json_object_get(side->parameters, name))
            json_object_set_new(d.parameters, name, json_pack("[O]", value));
    add_lets(&d);
    bool several_sources = has_variants(d.parameters);
    add_subgroup_sizes(&d);
    if (probe && may_choose_group(&d)) {
        add_group_sizes(&d, !has_variants(d.parameters));
        json_object_set_new(description, "suggested", suggested_config(&d));
    }
    json_object_set_new(description, "original", d.original);
    json_object_set_new(description, "space",
                        json_pack("{sosososo}", "parameters", d.parameters, "conditions",
                                  d.conditions, "constants", d.constants, "definitions",
                                  d.definitions));
    return several_sources;
}

static json_t *sum_of(GBytes *bytes)
{
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return json_sprintf("%zu:%lx", size, crc32_z(0, data, size));
}

/* Every launch's source counts, whether or not the default configuration uses it. */
static bool add_sources(const zv_side *side, json_t *facts)
{
    zv_node before = zv_node_member(side->node, "before");
    bool cached = true, text = false;
    for (size_t i = 0; i <= json_array_size(before.json); i++) {
        zv_node launch = i ? zv_node_element(before, i - 1) : side->node;
        g_autofree char *path =
            zv_at(launch.json, "source") ? zv_node_path(zv_node_member(launch, "source")) : NULL;
        g_autoptr(GBytes) bytes = path ? zv_read_bytes(path, G_MAXINT32, NULL) : NULL;
        if (!bytes)
            continue;
        bool binary = g_str_has_suffix(path, ".spv") || g_str_has_suffix(path, ".bin"), complete;
        zv_source source = {binary ? ZV_NATIVE : ZV_OPENCL_C, path, bytes,
                            .options = zv_json_string(launch.json, "options")};
        g_autofree char *digest = zv_source_digest(side->device, &source, &complete);
        json_array_append_new(facts, json_string(digest));
        cached &= complete;
        text |= !binary;
    }
    return cached && text;
}

/* A binary gets from the compiling worker to the measuring one through the cache. */
static bool has_cache(void)
{
    g_autofree char *folder = zv_build_cache_folder();
    return g_mkdir_with_parents(folder, 0700) == 0 && access(folder, W_OK) == 0;
}

static json_t *job_facts(const zv_bench *bench)
{
    const zv_side *side = bench->side;
    /* The problem's `device` is that of whichever API came first; the side's own counts apart. */
    json_t *scope = json_copy(bench->problem->scope);
    json_object_del(scope, "device");
    json_t *facts =
        json_pack("[OOoOObb]", bench->problem->job->root.json, side->node.json, scope, side->scope,
                  side->settings, bench->settings.cold, bench->settings.sustained);
    json_array_append_new(facts, zv_json_text(bench->counters->clock_mode));
    for (size_t i = 0; i < bench->problem->buffer_count; i++) {
        const zv_problem_buffer *buffer = &bench->problem->buffers[i];
        if (buffer->file)
            json_array_append_new(facts, sum_of(buffer->array.bytes));
        if (zv_at(buffer->node.json, "reference.file"))
            json_array_append_new(facts, sum_of(bench->verifier->references[i].values.bytes));
    }
    return facts;
}

static const char *checked_against(const zv_bench *bench)
{
    for (size_t i = 0; i < bench->problem->buffer_count; i++)
        if (bench->problem->buffers[i].access != ZV_READ)
            return bench->adopted ? "default_configuration" : "reference";
    return NULL;
}

json_t *zv_describe_side(const zv_bench *bench, const zv_work *probe)
{
    const zv_side *side = bench->side;
    const zv_identity *device = &side->device->identity;
    g_autofree char *identity = g_base64_encode((const guchar *)device, sizeof *device);
    json_t *description =
        json_pack("{s{sssososOsO*so*sosbss*}ssso}", "search", "api", zv_api_key(device->api), "job",
                  zv_json_text(bench->problem->job->name), "device", zv_json_text(device->name),
                  "sizes", bench->problem->sizes, "type", zv_at(bench->problem->scope, "type"),
                  "settings", zv_problem_settings(bench->problem), "driver",
                  zv_json_text(device->driver), "bridged", device->bridged, "checked_against",
                  checked_against(bench), "identity", identity, "portable", zv_portable_job(side));
    json_object_set_new(zv_at(description, "search"), "objective",
                        json_string(bench->by_energy ? "energy" : "time"));
    g_autoptr(json_t) facts = job_facts(bench);
    bool several_sources = describe_space(side, probe, description);
    bool through_cache = add_sources(side, facts);
    static const char *const late[] = {"group_x", "group_y", "group_z", "subgroup_size", NULL};
    json_object_set_new(description, "not_compiled", zv_side_unmentioned(side, late));
    json_object_set_new(description, "confined", json_boolean(zv_is_confined()));
    json_object_set_new(description, "compiles_ahead",
                        json_boolean(several_sources && through_cache && has_cache()));
    json_array_append(facts, zv_at(description, "search"));
    json_array_append(facts, zv_at(description, "space.parameters"));
    g_autofree char *text = json_dumps(facts, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    json_object_set_new(zv_at(description, "search"), "id", json_stringn(id, 16));
    if (!checked_against(bench))
        json_array_append_new(
            zv_list_at(description, "warnings"),
            json_string("The job has no output buffer, so no result was checked."));
    return description;
}
