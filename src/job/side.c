#include "job/side.h"

#include "expr/expr.h"

const char *const zv_group_keys[] = {"group_x", "group_y", "group_z", NULL};
static const char *const reserved[] = {"group_x",       "group_y", "group_z",
                                       "subgroup_size", "matrix",  NULL};

static const char *vendor_name(uint32_t id)
{
    switch (id) {
    case 0x8086:
        return "intel";
    case 0x10de:
        return "nvidia";
    case 0x1002:
        return "amd";
    case 0x13b5:
        return "arm";
    default:
        return "other";
    }
}

json_t *zv_device_facts(const zv_device_info *device)
{
    json_t *features = json_array(), *subgroup_sizes = json_array();
    for (unsigned i = 0; i < device->features->len; i++)
        json_array_append_new(features, zv_json_text(device->features->pdata[i]));
    for (uint32_t size = 1; size; size <<= 1)
        if (device->subgroup_sizes & size)
            json_array_append_new(subgroup_sizes, json_integer(size));
    return json_pack(
        "{ss ss so so so sI sI sI sI sI sI}", "vendor", vendor_name(device->identity.vendor_id),
        "kind", zv_device_kind_key(device->identity.kind), "name",
        zv_json_text(device->identity.name), "features", features, "subgroup_sizes", subgroup_sizes,
        "subgroup_size", (json_int_t)device->subgroup_size, "ip_version",
        (json_int_t)device->ip_version, "max_group_size", (json_int_t)device->max_group_size,
        "local_memory", (json_int_t)device->local_memory, "compute_units",
        (json_int_t)device->compute_units, "cache", (json_int_t)device->cache);
}

char *zv_matrix_shape_name(const zv_matrix_shape *shape)
{
    return g_strdup_printf("%ux%ux%u", shape->m, shape->n, shape->k);
}

static int larger_first(const void *left, const void *right)
{
    const zv_matrix_shape *a = left, *b = right;
    uint64_t a_size = (uint64_t)a->m * a->n * a->k, b_size = (uint64_t)b->m * b->n * b->k;
    return (a_size < b_size) - (a_size > b_size);
}

/* Collects the device's shapes that agree with the side's `matrix` in types, scope and saturation.
 */
static bool find_shapes(zv_side *side, zv_node matrix, GError **error)
{
    zv_type input, accumulator;
    uint32_t exact[3] = {0};
    zv_node shape = zv_node_member(matrix, "shape");
    const char *scope = zv_json_string(matrix.json, "scope");
    bool workgroup = g_strcmp0(scope, "workgroup") == 0;
    bool saturating = json_is_true(json_object_get(matrix.json, "saturating"));
    if (scope && !workgroup && !g_str_equal(scope, "subgroup"))
        return zv_node_fail(zv_node_member(matrix, "scope"), error,
                            "must be subgroup or workgroup");
    if (!zv_node_type(zv_node_member(matrix, "input"), side->scope, &input, error) ||
        !zv_node_type(zv_node_member(matrix, "accumulator"), side->scope, &accumulator, error) ||
        (shape.json && !zv_node_extent(shape, side->scope, exact, error)))
        return false;
    for (unsigned i = 0; i < side->device->matrix_shapes->len; i++) {
        const zv_matrix_shape *has =
            &g_array_index(side->device->matrix_shapes, zv_matrix_shape, i);
        if (has->a == input && has->b == input && has->c == accumulator &&
            has->result == accumulator && has->saturating == saturating &&
            has->workgroup_scope == workgroup &&
            (!shape.json || (has->m == exact[0] && has->n == exact[1] && has->k == exact[2])))
            g_array_append_vals(side->shapes, has, 1);
    }
    g_array_sort(side->shapes, larger_first);
    return true;
}

json_t *zv_matrix_shape_json(const zv_matrix_shape *shape)
{
    return json_pack("{si si si}", "m", shape->m, "n", shape->n, "k", shape->k);
}

static void set_matrix(json_t *scope, const zv_matrix_shape *shape)
{
    json_object_set_new(scope, "matrix", zv_matrix_shape_json(shape));
}

/* Tries `side->node`. Where it does not suit, `why` says so. */
static bool suits(zv_side *side, const char **why, GError **error)
{
    zv_node matrix = zv_node_member(side->node, "matrix");
    g_array_set_size(side->shapes, 0);
    json_object_del(side->scope, "matrix");
    if (matrix.json && !find_shapes(side, matrix, error))
        return false;
    *why = matrix.json && !side->shapes->len ? "it has no such cooperative matrices" : NULL;
    if (*why)
        return true;
    if (matrix.json)
        set_matrix(side->scope, &g_array_index(side->shapes, zv_matrix_shape, 0));
    bool wanted;
    if (!zv_node_truth(zv_node_member(side->node, "when"), side->scope, &wanted, error))
        return false;
    *why = wanted ? NULL : "\"when\" is false";
    return true;
}

static bool choose(zv_side *side, const zv_problem *problem, const uint32_t *matched,
                   GError **error)
{
    json_decref(side->scope);
    side->scope = json_copy(problem->scope);
    json_object_set_new(side->scope, "device", zv_device_facts(side->device));
    json_object_set_new(side->scope, "matched_group_size",
                        matched ? zv_json_extent(matched) : json_array());
    zv_node sides = zv_node_member(problem->job->root, zv_api_key(side->device->identity.api));
    size_t count = json_is_object(sides.json) ? 1 : json_array_size(sides.json);
    const char *why = "the job has none";
    for (size_t i = 0; i < count && why; i++) {
        side->node = json_is_object(sides.json) ? sides : zv_node_element(sides, i);
        if (!suits(side, &why, error))
            return false;
    }
    return !why ||
           zv_fail(error, ZV_SYSTEM, "job %s has no %s kernel for %s: %s", problem->job->name,
                   zv_api_title(side->device->identity.api), side->device->identity.name, why);
}

static bool borrow(zv_side *side, const uint32_t *matched, GError **error)
{
    side->renames = json_object_get(side->node.json, "buffers");
    side->borrowed_job = zv_job_load_built_in(zv_json_string(side->node.json, "job"), error);
    if (!side->borrowed_job)
        return zv_node_blame(side->node, error);
    side->borrowed = zv_problem_borrow(side->borrowed_job, side->problem, side->node,
                                       json_object_get(side->scope, "device"), error);
    return side->borrowed && choose(side, side->borrowed, matched, error);
}

/* A default may use the parameters before it, which are in `scope`. */
static bool read_parameter(zv_side *side, zv_node node, const char *name, json_t *scope,
                           GError **error)
{
    zv_node list = json_is_object(node.json) ? zv_node_member(node, "values") : node;
    zv_node chosen = zv_node_member(node, "default");
    json_t *values = zv_node_value(list, side->scope, error);
    if (!values)
        return false;
    json_t *set = json_object_get(side->settings, name);
    json_object_set_new(side->parameters, name, values);
    if (!json_array_size(values))
        return zv_node_fail(list, error, "needs a list of at least one value");
    json_t *value = set           ? json_incref(set)
                    : chosen.json ? zv_node_value(chosen, scope, error)
                                  : json_incref(json_array_get(values, 0));
    if (set)
        json_object_set_new(side->parameters, name, json_pack("[O]", set));
    json_object_set(scope, name, value);
    return json_object_set_new(side->defaults, name, value) == 0;
}

static bool mentions(const zv_side *side, const char *name)
{
    g_autofree char *text = json_dumps(side->node.json, JSON_COMPACT);
    g_autofree char *word = g_strconcat("\\b", name, "\\b", NULL);
    return g_regex_match_simple(word, text, 0, 0);
}

json_t *zv_side_unmentioned(const zv_side *side, const char *const *names)
{
    json_t *list = json_array();
    for (; *names; names++)
        if (!mentions(side, *names))
            json_array_append_new(list, json_string(*names));
    return list;
}

static bool heeds_reserved(const zv_side *side, const char *name)
{
    if (g_str_equal(name, "matrix"))
        return side->shapes->len > 0;
    /* A Level Zero kernel names its own subgroup size. */
    return !g_str_equal(name, "subgroup_size") || side->device->identity.api == ZV_VULKAN ||
           mentions(side, name);
}

static bool read_parameters(zv_side *side, GError **error)
{
    zv_node parameters = zv_node_member(side->node, "parameters");
    g_autoptr(json_t) scope = json_copy(side->scope);
    const char *name;
    json_t *value;
    json_object_foreach (parameters.json, name, value)
        if (!read_parameter(side, zv_node_member(parameters, name), name, scope, error))
            return false;
    for (const char *const *key = reserved; *key; key++)
        if (heeds_reserved(side, *key))
            json_object_set(side->defaults, *key, json_object_get(side->settings, *key));
    return true;
}

/* The name in a setting's key if it is meant for this API, else NULL. */
static const char *setting_name(const char *key, zv_api api)
{
    const char *dot = strchr(key, '.'), *prefix = zv_api_key(api);
    if (!dot)
        return key;
    return dot == key + strlen(prefix) && g_str_has_prefix(key, prefix) ? dot + 1 : NULL;
}

zv_side *zv_side_select(const zv_problem *problem, const zv_device_info *device,
                        const uint32_t *matched, GError **error)
{
    ZV_EXPR_SHARE_LIMITS;
    g_autoptr(zv_side) side = g_new0(zv_side, 1);
    *side = (zv_side){.problem = problem,
                      .device = device,
                      .parameters = json_object(),
                      .defaults = json_object(),
                      .settings = json_object(),
                      .shapes = g_array_new(false, false, sizeof(zv_matrix_shape))};
    const char *key;
    json_t *value;
    json_object_foreach (problem->settings, key, value)
        if (setting_name(key, device->identity.api))
            json_object_set(side->settings, setting_name(key, device->identity.api), value);
    if (!choose(side, problem, matched, error) ||
        (json_object_get(side->node.json, "job") && !borrow(side, matched, error)) ||
        !read_parameters(side, error))
        return NULL;
    return g_steal_pointer(&side);
}

void zv_side_free(zv_side *side)
{
    if (!side)
        return;
    json_decref(side->scope);
    json_decref(side->parameters);
    json_decref(side->defaults);
    json_decref(side->settings);
    g_array_unref(side->shapes);
    zv_problem_free(side->borrowed);
    zv_job_free(side->borrowed_job);
    g_free(side);
}

static bool use_shape(const zv_side *side, const char *wanted, json_t *scope, GError **error)
{
    for (unsigned i = 0; i < side->shapes->len; i++) {
        const zv_matrix_shape *shape = &g_array_index(side->shapes, zv_matrix_shape, i);
        g_autofree char *name = zv_matrix_shape_name(shape);
        if (g_strcmp0(name, wanted) == 0) {
            set_matrix(scope, shape);
            return true;
        }
    }
    return zv_node_fail(side->node, error, "it cannot use that matrix shape on this device");
}

json_t *zv_side_scope(const zv_side *side, const json_t *config, GError **error)
{
    ZV_EXPR_SHARE_LIMITS;
    g_autoptr(json_t) scope = json_copy(side->scope);
    json_object_update(scope, side->defaults);
    json_object_update(scope, (json_t *)config);
    const json_t *matrix = json_object_get(scope, "matrix");
    if (side->shapes->len && !json_is_object(matrix) &&
        !use_shape(side, json_string_value(matrix), scope, error))
        return NULL;
    if (!zv_node_let(zv_node_member(side->node, "let"), scope, side->settings, error))
        return NULL;
    return g_steal_pointer(&scope);
}

bool zv_side_check_conditions(const zv_side *side, const json_t *scope, GError **error)
{
    ZV_EXPR_SHARE_LIMITS;
    return zv_node_require(zv_node_member(side->node, "conditions"), scope, error);
}

const zv_problem_buffer *zv_side_buffer(const zv_side *side, const char *name)
{
    const char *renamed = zv_json_string(side->renames, name);
    return zv_problem_find(side->problem, renamed ? renamed : name);
}

static bool has_let(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "let"), name);
}

static bool takes_setting(const zv_side *side, const char *key)
{
    const char *name = side ? setting_name(key, side->device->identity.api) : NULL;
    return name && (json_object_get(side->defaults, name) || has_let(side->node.json, name) ||
                    (side->borrowed_job && has_let(side->borrowed_job->root.json, key)));
}

bool zv_check_settings(const zv_problem *problem, zv_side *const *sides, size_t count,
                       GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach (problem->settings, key, value) {
        bool taken = has_let(problem->job->root.json, key);
        for (size_t i = 0; i < count; i++)
            taken = taken || takes_setting(sides[i], key);
        if (!taken)
            return zv_fail(error, ZV_BAD_INPUT,
                           "--set %s: job %s has no such parameter on this device", key,
                           problem->job->name);
    }
    return true;
}
