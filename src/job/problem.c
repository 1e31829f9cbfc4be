#include "job/problem.h"

#include <inttypes.h>
#include <math.h>

#include "expr/expr.h"
#include "job/npy.h"

/* The sizes and the type while they are being settled, and who fixed each. */
typedef struct {
    zv_problem *problem;
    json_t *fixed, *fixed_by;
} bindings;

static bool fix(bindings *known, const char *name, json_t *value, const char *by, GError **error)
{
    g_autoptr(json_t) owned = value;
    const json_t *earlier = json_object_get(known->fixed, name);
    if (earlier && !json_equal(earlier, value)) {
        g_autofree char *now = json_dumps(value, JSON_ENCODE_ANY);
        g_autofree char *before = json_dumps(earlier, JSON_ENCODE_ANY);
        return zv_fail(error, ZV_BAD_INPUT, "%s makes %s %s, but %s makes it %s", by, name, now,
                       zv_json_string(known->fixed_by, name), before);
    }
    json_object_set(known->fixed, name, owned);
    json_object_set_new(known->fixed_by, name, zv_json_text(by));
    return true;
}

static json_t *job_member(const zv_problem *problem, const char *key)
{
    return json_object_get(problem->job->root.json, key);
}

static char *joined(json_t *keys_or_strings)
{
    GString *text = g_string_new(NULL);
    const char *key;
    json_t *value;
    size_t i;
    json_object_foreach (keys_or_strings, key, value)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", key);
    json_array_foreach (keys_or_strings, i, value)
        g_string_append_printf(text, "%s%s", i ? ", " : "", json_string_value(value));
    return g_string_free(text->len ? text : g_string_append(text, "none"), false);
}

static bool bind_size(bindings *known, const char *name, char *text, GError **error)
{
    gint64 value;
    if (!g_ascii_string_to_signed(g_strstrip(text), 10, 1, INT64_MAX, &value, NULL))
        return zv_fail(error, ZV_BAD_INPUT,
                       "--size: %s must be a whole number of at least 1, not '%s'", name, text);
    if ((uint64_t)value > ZV_MAX_ARRAY_BYTES)
        return zv_fail(error, ZV_BAD_INPUT, "--size: %s = %s is beyond any device's memory", name,
                       text);
    return fix(known, name, json_integer(value), "--size", error);
}

static bool bind_size_option(bindings *known, const char *option, GError **error)
{
    json_t *sizes = job_member(known->problem, "sizes");
    g_autofree char *names = joined(sizes);
    bool named = strchr(option, '=');
    g_auto(GStrv) parts = g_strsplit_set(option, named ? "," : ",x", -1);
    size_t count = g_strv_length(parts), index = 0;
    for (char **part = parts; named && *part; part++) {
        g_auto(GStrv) pair = g_strsplit(*part, "=", 2);
        if (!pair[0] || !pair[1] || !json_object_get(sizes, g_strstrip(pair[0])))
            return zv_fail(error, ZV_BAD_INPUT, "--size: '%s' sets none of the job's sizes (%s)",
                           *part, names);
        if (!bind_size(known, pair[0], pair[1], error))
            return false;
    }
    if (named)
        return true;
    if (!json_object_size(sizes) || (count != 1 && count != json_object_size(sizes)))
        return zv_fail(error, ZV_BAD_INPUT, "--size: '%s' does not match the job's sizes (%s)",
                       option, names);
    const char *name;
    json_t *value;
    json_object_foreach (sizes, name, value)
        if (!bind_size(known, name, parts[count == 1 ? 0 : index++], error))
            return false;
    return true;
}

static bool bind_type(bindings *known, const char *type, const char *by, GError **error)
{
    json_t *types = job_member(known->problem, "types");
    if (zv_lists_text(types, type))
        return fix(known, "type", json_string(type), by, error);
    g_autofree char *list = joined(types);
    return zv_fail(error, ZV_BAD_INPUT, "%s: the type is %s, but the types of job %s are: %s", by,
                   type, known->problem->job->name, list);
}

/* Takes the type and sizes that a buffer's declaration names from data that already has them. */
static bool bind_array(bindings *known, zv_node buffer, const zv_array *array, const char *by,
                       GError **error)
{
    if (g_strcmp0(zv_json_string(buffer.json, "type"), "type") == 0 &&
        !bind_type(known, zv_types[array->type].name, by, error))
        return false;
    json_t *shape = json_object_get(buffer.json, "shape");
    if (shape && json_array_size(shape) != array->rank)
        return zv_fail(error, ZV_BAD_INPUT, "%s has %u dimensions, but %s has %zu", by, array->rank,
                       buffer.place, json_array_size(shape));
    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        const char *name = json_string_value(json_array_get(shape, axis));
        if (name && json_object_get(job_member(known->problem, "sizes"), name) &&
            !fix(known, name, json_integer((json_int_t)array->shape[axis]), by, error))
            return false;
    }
    return true;
}

static bool declare_buffers(zv_problem *problem, GError **error)
{
    static const char *const accesses[] = {"read", "write", "update"};
    zv_node buffers = zv_node_member(problem->job->root, "buffers");
    problem->buffers = g_new0(zv_problem_buffer, json_object_size(buffers.json) + 1);
    const char *name;
    json_t *value;
    json_object_foreach (buffers.json, name, value) {
        zv_problem_buffer *buffer = &problem->buffers[problem->buffer_count++];
        *buffer = (zv_problem_buffer){.name = name, .node = zv_node_member(buffers, name)};
        const char *access = zv_json_string(value, "access");
        while (access && !g_str_equal(access, accesses[buffer->access]))
            if (buffer->access++ == ZV_UPDATE)
                return zv_node_fail(zv_node_member(buffer->node, "access"), error,
                                    "must be read, write or update");
        if (buffer->access == ZV_READ && json_object_get(value, "reference"))
            return zv_node_fail(buffer->node, error,
                                "has a reference, so its access must be write or update");
        if (json_object_get(value, "file"))
            buffer->file = zv_node_path(zv_node_member(buffer->node, "file"));
    }
    return true;
}

static bool name_files(zv_problem *problem, char **files, GError **error)
{
    for (; files && *files; files++) {
        g_auto(GStrv) pair = g_strsplit(*files, "=", 2);
        zv_problem_buffer *buffer = pair[0] && pair[1] ? zv_problem_find(problem, pair[0]) : NULL;
        if (!buffer) {
            g_autofree char *names = joined(job_member(problem, "buffers"));
            return zv_fail(error, ZV_BAD_INPUT,
                           "--arg %s: expected NAME=FILE.npy with one of the job's buffers (%s)",
                           *files, names);
        }
        g_set_str(&buffer->file, pair[1]);
    }
    return true;
}

static bool load_files(bindings *known, GError **error)
{
    for (size_t i = 0; i < known->problem->buffer_count; i++) {
        zv_problem_buffer *buffer = &known->problem->buffers[i];
        if (!buffer->file)
            continue;
        if (buffer->access == ZV_WRITE)
            return zv_fail(error, ZV_BAD_INPUT,
                           "%s: buffer %s is only written, so it takes no file", buffer->file,
                           buffer->name);
        if (!zv_npy_load(buffer->file, &buffer->array, error) ||
            !bind_array(known, buffer->node, &buffer->array, buffer->file, error))
            return false;
    }
    return true;
}

static bool settle_names(bindings *known, json_t *device, GError **error)
{
    zv_problem *problem = known->problem;
    zv_node sizes = zv_node_member(problem->job->root, "sizes");
    json_t *type = json_object_get(known->fixed, "type");
    json_object_set(problem->scope, "type",
                    type ? type : json_array_get(job_member(problem, "types"), 0));
    json_object_set(problem->scope, "device", device);
    const char *name;
    json_t *written;
    json_object_foreach (sizes.json, name, written) {
        int64_t value = json_integer_value(json_object_get(known->fixed, name));
        if (!value && !zv_node_integer(zv_node_member(sizes, name), problem->scope, 1, INT64_MAX,
                                       &value, error))
            return false;
        json_object_set_new(problem->sizes, name, json_integer(value));
        json_object_set_new(problem->scope, name, json_integer(value));
    }
    return zv_node_let(zv_node_member(problem->job->root, "let"), problem->scope, problem->settings,
                       error);
}

static bool settle_buffer(zv_problem_buffer *buffer, const json_t *scope, GError **error)
{
    zv_array declared = buffer->array;
    zv_node type = zv_node_member(buffer->node, "type");
    zv_node shape = zv_node_member(buffer->node, "shape");
    if ((type.json || !buffer->file) && !zv_node_type(type, scope, &declared.type, error))
        return false;
    if (shape.json || !buffer->file) {
        declared.rank = (unsigned)json_array_size(shape.json);
        if (!shape.json || declared.rank > ZV_MAX_RANK)
            return zv_node_fail(shape, error, "needs a list of at most %d extents", ZV_MAX_RANK);
        for (unsigned axis = 0; axis < declared.rank; axis++)
            if (!zv_node_integer(zv_node_element(shape, axis), scope, 1, INT64_MAX,
                                 (int64_t *)&declared.shape[axis], error))
                return false;
    }
    g_autofree char *wanted = zv_array_describe(&declared);
    g_autofree char *found = zv_array_describe(&buffer->array);
    if (buffer->file && !g_str_equal(wanted, found))
        return zv_fail(error, ZV_BAD_INPUT, "%s is %s, but buffer %s is %s", buffer->file, found,
                       buffer->name, wanted);
    buffer->array = declared;
    return zv_array_count(&declared) != UINT64_MAX ||
           zv_fail(error, ZV_BAD_INPUT, "buffer %s, %s, is beyond any device's memory (over 1 TiB)",
                   buffer->name, wanted);
}

static bool optional_number(const zv_problem *problem, const char *key, double *value,
                            GError **error)
{
    zv_node node = zv_node_member(problem->job->root, key);
    *value = NAN;
    /* Nothing else would show this mistake: the rates would just be wrong. */
    if (json_is_string(node.json) && strchr(json_string_value(node.json), '^'))
        return zv_node_fail(node, error, "^ is exclusive or; write a power as **");
    return !node.json || zv_node_number(node, problem->scope, value, error);
}

static bool settle(bindings *known, json_t *device, GError **error)
{
    ZV_EXPR_SHARE_LIMITS;
    zv_problem *problem = known->problem;
    if (!settle_names(known, device, error) ||
        !zv_node_require(zv_node_member(problem->job->root, "conditions"), problem->scope, error))
        return false;
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (!settle_buffer(&problem->buffers[i], problem->scope, error))
            return false;
    return optional_number(problem, "flops", &problem->flops, error) &&
           optional_number(problem, "bytes", &problem->bytes, error);
}

static bindings begin(const zv_job *job, json_t *settings)
{
    zv_problem *problem = g_new0(zv_problem, 1);
    *problem = (zv_problem){.job = job,
                            .scope = json_object(),
                            .sizes = json_object(),
                            .settings = json_incref(settings)};
    return (bindings){problem, json_object(), json_object()};
}

static zv_problem *end(bindings *known, bool settled)
{
    json_decref(known->fixed);
    json_decref(known->fixed_by);
    if (!settled)
        g_clear_pointer(&known->problem, zv_problem_free);
    return known->problem;
}

zv_problem *zv_problem_new(const zv_job *job, const zv_overrides *overrides, json_t *device,
                           GError **error)
{
    bindings known = begin(job, overrides->settings);
    known.problem->seed = overrides->seed;
    return end(&known,
               declare_buffers(known.problem, error) &&
                   (!overrides->size || bind_size_option(&known, overrides->size, error)) &&
                   (!overrides->type || bind_type(&known, overrides->type, "--type", error)) &&
                   name_files(known.problem, overrides->files, error) &&
                   load_files(&known, error) && settle(&known, device, error));
}

static const zv_problem_buffer *lent_buffer(const zv_problem *host, zv_node side, const char *name)
{
    const char *renamed = zv_json_string(json_object_get(side.json, "buffers"), name);
    return zv_problem_find(host, renamed ? renamed : name);
}

/* Sizes that the side states stand in for the shapes, which a capture does not have. */
static bool bind_borrowed(bindings *known, const zv_problem *host, zv_node side, GError **error)
{
    zv_node sizes = zv_node_member(side, "sizes");
    const char *name, *type = zv_json_string(side.json, "type");
    json_t *written;
    json_object_foreach (sizes.json, name, written) {
        int64_t value;
        if (!json_object_get(job_member(known->problem, "sizes"), name))
            return zv_fail(error, ZV_BAD_INPUT, "the job has no size %s", name);
        if (!zv_node_integer(zv_node_member(sizes, name), host->scope, 1, INT64_MAX, &value, error))
            return false;
        fix(known, name, json_integer(value), "sizes", NULL);
    }
    if (type && !bind_type(known, type, "type", error))
        return false;
    for (size_t i = 0; i < known->problem->buffer_count; i++) {
        const zv_problem_buffer *own = &known->problem->buffers[i];
        const zv_problem_buffer *lent = lent_buffer(host, side, own->name);
        if (!lent)
            return zv_fail(error, ZV_BAD_INPUT, "\"buffers\" must name a buffer to use as %s",
                           own->name);
        if (!sizes.json && !bind_array(known, own->node, &lent->array, lent->name, error))
            return false;
    }
    return true;
}

static bool check_lent_sizes(const zv_problem *problem, const zv_problem *host, zv_node side,
                             GError **error)
{
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const zv_problem_buffer *own = &problem->buffers[i];
        const zv_problem_buffer *lent = lent_buffer(host, side, own->name);
        g_autofree char *wanted = zv_array_describe(&own->array);
        if (zv_array_size(&lent->array) < zv_array_size(&own->array))
            return zv_fail(error, ZV_BAD_INPUT, "buffer %s is too small to be %s, which is %s",
                           lent->name, own->name, wanted);
    }
    return true;
}

zv_problem *zv_problem_borrow(const zv_job *job, const zv_problem *host, zv_node side,
                              json_t *device, GError **error)
{
    bindings known = begin(job, host->settings);
    bool settled = declare_buffers(known.problem, error) &&
                   bind_borrowed(&known, host, side, error) && settle(&known, device, error) &&
                   check_lent_sizes(known.problem, host, side, error);
    return end(&known, settled || zv_node_blame(side, error));
}

json_t *zv_problem_settings(const zv_problem *problem)
{
    g_autoptr(json_t) replaced = json_object();
    const char *name;
    json_t *written;
    json_object_foreach (job_member(problem, "let"), name, written)
        json_object_set(replaced, name, json_object_get(problem->settings, name));
    return json_object_size(replaced) ? g_steal_pointer(&replaced) : NULL;
}

zv_problem_buffer *zv_problem_find(const zv_problem *problem, const char *name)
{
    for (size_t i = 0; i < problem->buffer_count; i++)
        if (g_str_equal(problem->buffers[i].name, name))
            return &problem->buffers[i];
    return NULL;
}

void zv_problem_free(zv_problem *problem)
{
    if (!problem)
        return;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        zv_array_clear(&problem->buffers[i].array);
        g_free(problem->buffers[i].file);
    }
    g_free(problem->buffers);
    json_decref(problem->scope);
    json_decref(problem->sizes);
    json_decref(problem->settings);
    g_free(problem);
}
