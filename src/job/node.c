#include "job/node.h"

#include <inttypes.h>
#include <math.h>

#include "expr/expr.h"

zv_node zv_node_member(zv_node node, const char *key)
{
    zv_node member = {json_object_get(node.json, key), node.file};
    g_snprintf(member.place, sizeof member.place, "%s%s%s", node.place, *node.place ? "." : "",
               key);
    return member;
}

zv_node zv_node_element(zv_node node, size_t index)
{
    zv_node element = {json_array_get(node.json, index), node.file};
    g_snprintf(element.place, sizeof element.place, "%s[%zu]", node.place, index);
    return element;
}

bool zv_node_blame(zv_node node, GError **error)
{
    g_prefix_error(error, "%s: %s%s", node.file, node.place, *node.place ? ": " : "");
    return false;
}

bool zv_node_fail(zv_node node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ZV_ERROR, ZV_BAD_INPUT, format, arguments));
    va_end(arguments);
    return zv_node_blame(node, error);
}

json_t *zv_node_value(zv_node node, const json_t *scope, GError **error)
{
    if (!node.json) {
        zv_node_fail(node, error, "missing");
        return NULL;
    }
    if (!json_is_string(node.json))
        return json_incref(node.json);
    json_t *value = zv_expr_evaluate(json_string_value(node.json), scope, error);
    if (!value)
        zv_node_blame(node, error);
    return value;
}

static bool fail_value(zv_node node, const json_t *value, const char *wanted, GError **error)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
    return zv_node_fail(node, error, "%.60s is not %s", text, wanted);
}

bool zv_node_number(zv_node node, const json_t *scope, double *value, GError **error)
{
    g_autoptr(json_t) result = zv_node_value(node, scope, error);
    if (!result)
        return false;
    *value = json_is_boolean(result) ? json_is_true(result) : json_number_value(result);
    return json_is_number(result) || json_is_boolean(result) ||
           fail_value(node, result, "a number", error);
}

bool zv_node_integer(zv_node node, const json_t *scope, int64_t min, int64_t max, int64_t *value,
                     GError **error)
{
    g_autoptr(json_t) result = zv_node_value(node, scope, error);
    if (!result)
        return false;
    double real = json_real_value(result);
    if (json_is_real(result) && real == rint(real) && fabs(real) <= 0x1p53)
        *value = (int64_t)real;
    else if (json_is_integer(result) || json_is_boolean(result))
        *value = json_integer_value(result) + json_is_true(result);
    else
        return fail_value(node, result, "a whole number", error);
    return (*value >= min && *value <= max) ||
           zv_node_fail(node, error, "%" PRId64 " is not between %" PRId64 " and %" PRId64, *value,
                        min, max);
}

bool zv_node_truth(zv_node node, const json_t *scope, bool *value, GError **error)
{
    double number = 1;
    if (node.json && !zv_node_number(node, scope, &number, error))
        return false;
    *value = number != 0;
    return true;
}

bool zv_node_type(zv_node node, const json_t *scope, zv_type *type, GError **error)
{
    if (json_is_string(node.json) && zv_type_from_name(json_string_value(node.json), type))
        return true;
    g_autoptr(json_t) result = zv_node_value(node, scope, error);
    if (json_is_string(result) && zv_type_from_name(json_string_value(result), type))
        return true;
    if (result)
        fail_value(node, result, "a type", error);
    if (error) {
        char *message = (*error)->message;
        (*error)->message =
            g_strconcat(message, " (types: f16, bf16, f32, f64, s8 to s64, u8 to u64)", NULL);
        g_free(message);
    }
    return false;
}

bool zv_node_extent(zv_node node, const json_t *scope, uint32_t extent[3], GError **error)
{
    g_autoptr(json_t) list = zv_node_value(node, scope, error);
    if (!list)
        return false;
    node.json = list;
    size_t count = json_is_array(list) ? json_array_size(list) : 1;
    if (count < 1 || count > 3)
        return zv_node_fail(node, error, "needs one to three numbers");
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t value = 1;
        zv_node element = json_is_array(list) ? zv_node_element(node, axis) : node;
        if (axis < count && !zv_node_integer(element, scope, 1, UINT32_MAX, &value, error))
            return false;
        extent[axis] = (uint32_t)value;
    }
    return true;
}

bool zv_node_let(zv_node let, json_t *scope, const json_t *settings, GError **error)
{
    const char *name;
    json_t *written;
    json_object_foreach (let.json, name, written) {
        json_t *set = json_object_get(settings, name);
        json_t *value =
            set ? json_incref(set) : zv_node_value(zv_node_member(let, name), scope, error);
        if (!value)
            return false;
        json_object_set_new(scope, name, value);
    }
    return true;
}

char *zv_node_path(zv_node node)
{
    const char *path = json_string_value(node.json);
    g_autofree char *folder = g_path_get_dirname(node.file);
    if (g_path_is_absolute(path) || g_str_equal(folder, "."))
        return g_strdup(path);
    return g_build_filename(folder, path, NULL);
}

bool zv_node_require(zv_node conditions, const json_t *scope, GError **error)
{
    for (size_t i = 0; i < json_array_size(conditions.json); i++) {
        zv_node condition = zv_node_element(conditions, i);
        bool holds;
        if (!zv_node_truth(condition, scope, &holds, error))
            return false;
        if (!holds)
            return zv_node_fail(condition, error, "this configuration does not meet '%s'",
                                json_string_value(condition.json));
    }
    return true;
}
