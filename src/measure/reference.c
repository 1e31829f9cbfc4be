#include "measure/reference.h"

#include <math.h>

#include "base/parallel.h"
#include "job/npy.h"
#include "measure/matmul.h"

#define GRAIN 65536

static double mean_magnitude(const zv_array *array)
{
    const void *data = zv_array_data(array);
    size_t count = zv_array_count(array), used = 0;
    double total = 0;
    for (size_t i = 0; i < count; i += count / GRAIN | 1) {
        double value = fabs(zv_element_get(array->type, data, i));
        total += isfinite(value) ? value : 0;
        used++;
    }
    return total / (double)used;
}

/* Integers must be exact. Floats get some roundings' worth of their own size, and as much of a
 * typical element's, for results that are small only because terms cancel. */
static void set_default_tolerance(zv_reference *reference, zv_type type)
{
    reference->relative = zv_types[type].epsilon * (zv_types[type].size == 2 ? 2 : 128);
    reference->absolute = reference->relative * mean_magnitude(&reference->values);
}

static bool apply_own_tolerance(const zv_problem *problem, const zv_problem_buffer *buffer,
                                zv_reference *reference, GError **error)
{
    zv_node tolerance = zv_node_member(buffer->node, "tolerance");
    zv_node relative = zv_node_member(tolerance, "relative");
    zv_node absolute = zv_node_member(tolerance, "absolute");
    if (!tolerance.json)
        return true;
    reference->relative = reference->absolute = 0;
    g_clear_pointer(&reference->row_slack, g_free);
    return (!relative.json ||
            zv_node_number(relative, problem->scope, &reference->relative, error)) &&
           (!absolute.json ||
            zv_node_number(absolute, problem->scope, &reference->absolute, error));
}

static bool read_product_size(const zv_array *a, const zv_array *b, const zv_array *c,
                              zv_product_size *size)
{
    if (a->rank < 2 || b->rank != a->rank || c->rank != a->rank)
        return false;
    unsigned row = a->rank - 2, column = a->rank - 1;
    *size = (zv_product_size){1, a->shape[row], b->shape[column], a->shape[column]};
    for (unsigned axis = 0; axis < row; axis++) {
        if (b->shape[axis] != a->shape[axis] || c->shape[axis] != a->shape[axis])
            return false;
        size->batches *= a->shape[axis];
    }
    return b->shape[row] == size->k && c->shape[row] == size->m && c->shape[column] == size->n;
}

/* Each of K additions rounds a partial sum. Where those grow towards the result, as with positive
 * data, the errors can add up; where they wander, the errors do too, and the operands' lengths
 * bound them. In 16 bits such bounds exceed the result itself, so there only errors that wander
 * are allowed, around sums of the usual size. The sum is then rounded to the result's type. */
static void set_product_tolerance(zv_reference *reference, zv_type type, zv_type sums,
                                  zv_product_size size)
{
    double k = (double)size.k, rounding = zv_types[sums].epsilon / 2;
    bool narrow = zv_types[sums].size == 2;
    reference->relative = zv_types[type].epsilon + rounding * (narrow ? 4 * sqrt(k) : k);
    reference->absolute = sums == ZV_F16 ? 0x1p-24 * k : type == ZV_F16 ? 0x1p-24 : 0;
    for (size_t row = 0; row < size.batches * size.m; row++)
        reference->row_slack[row] *= rounding * (narrow ? 4 : 8 * sqrt(k));
}

/* Integers are summed exactly, and floats in float32 at least, unless the job says otherwise. */
static bool read_sum_type(zv_node node, const json_t *scope, zv_type result, zv_type *sums,
                          GError **error)
{
    *sums = zv_types[result].class == 'f' && result != ZV_F64 ? ZV_F32 : result;
    if (!node.json || zv_types[result].class != 'f')
        return true;
    return zv_node_type(node, scope, sums, error) &&
           (zv_types[*sums].class == 'f' ||
            zv_node_fail(node, error, "must be a floating-point type, as the result's is"));
}

static bool compute_product(const zv_problem *problem, zv_node whole, const zv_array *c,
                            zv_reference *reference, GError **error)
{
    zv_node node = zv_node_member(whole, "matmul");
    const zv_array *operands[2];
    for (size_t i = 0; i < 2; i++) {
        const char *name = json_string_value(json_array_get(node.json, i));
        const zv_problem_buffer *buffer = name ? zv_problem_find(problem, name) : NULL;
        if (!buffer || buffer->access == ZV_WRITE || json_array_size(node.json) != 2)
            return zv_node_fail(node, error, "needs the names of two input buffers");
        operands[i] = &buffer->array;
    }
    zv_product_size size;
    if (!read_product_size(operands[0], operands[1], c, &size))
        return zv_node_fail(node, error, "the shapes are not [M, K] times [K, N] into [M, N]");
    zv_type sums;
    if (!read_sum_type(zv_node_member(whole, "sums"), problem->scope, c->type, &sums, error))
        return false;
    reference->rows = size.m;
    reference->columns = size.n;
    double *values = zv_array_allocate(&reference->values, error);
    if (!values ||
        !(reference->row_slack = zv_allocate(size.batches * size.m * sizeof(double), error)) ||
        !(reference->column_slack = zv_allocate(size.batches * size.n * sizeof(double), error)) ||
        !zv_matmul(operands[0], operands[1], size, values, reference->row_slack,
                   reference->column_slack, error))
        return false;
    set_product_tolerance(reference, c->type, sums, size);
    return true;
}

static bool load_file(zv_node node, const zv_array *output, zv_reference *reference, GError **error)
{
    g_autofree char *path = zv_node_path(node);
    if (!zv_npy_load(path, &reference->values, error))
        return zv_node_blame(node, error);
    g_autofree char *found = zv_array_describe(&reference->values);
    g_autofree char *wanted = zv_array_describe(output);
    if (reference->values.rank != output->rank ||
        memcmp(reference->values.shape, output->shape, output->rank * sizeof *output->shape) != 0)
        return zv_node_fail(node, error, "%s is %s, but the buffer is %s", path, found, wanted);
    set_default_tolerance(reference, output->type);
    return true;
}

static bool compute_expression(const zv_problem *problem, zv_node node, zv_type type,
                               zv_reference *reference, GError **error)
{
    if (zv_types[type].class != 'f')
        reference->values.type = type;
    void *values = zv_array_allocate(&reference->values, error);
    if (!values || !zv_tabulate(node, problem->scope, problem, reference->values.type, values,
                                zv_array_count(&reference->values), error))
        return false;
    set_default_tolerance(reference, type);
    return true;
}

bool zv_reference_compute(const zv_problem *problem, const zv_problem_buffer *buffer,
                          zv_reference *reference, GError **error)
{
    zv_node node = zv_node_member(buffer->node, "reference");
    zv_node product = zv_node_member(node, "matmul"), file = zv_node_member(node, "file");
    zv_node expression = zv_node_member(node, "expression");
    *reference = (zv_reference){.values = buffer->array};
    reference->values.type = ZV_F64;
    reference->values.bytes = NULL;
    if (!node.json)
        return true;
    if (!!product.json + !!file.json + !!expression.json != 1)
        return zv_node_fail(node, error, "needs one of \"matmul\", \"expression\" and \"file\"");
    if (!product.json && json_object_get(node.json, "sums"))
        return zv_node_fail(node, error, "has \"sums\", which goes only with \"matmul\"");
    bool computed =
        product.json ? compute_product(problem, node, &buffer->array, reference, error)
        : file.json  ? load_file(file, &buffer->array, reference, error)
                    : compute_expression(problem, expression, buffer->array.type, reference, error);
    return computed && apply_own_tolerance(problem, buffer, reference, error);
}

bool zv_reference_adopt(const zv_problem *problem, const zv_problem_buffer *buffer,
                        const zv_array *result, zv_reference *reference, GError **error)
{
    *reference = (zv_reference){.values = *result};
    g_bytes_ref(result->bytes);
    set_default_tolerance(reference, result->type);
    return apply_own_tolerance(problem, buffer, reference, error);
}

typedef struct {
    const zv_reference *reference;
    const zv_array *result;
    GMutex lock;
    zv_mismatch found;
} checking;

/* Whether an element has the very bits that the reference has, or rounds or wraps to. */
static bool is_exact(const zv_array *wanted, const zv_array *result, size_t index)
{
    size_t size = zv_types[result->type].size;
    uint64_t rounded;
    const void *expected = &rounded;
    if (wanted->type == result->type)
        expected = (const char *)zv_array_data(wanted) + index * size;
    else if (zv_types[wanted->type].class != 'f' && zv_types[result->type].class != 'f')
        rounded = zv_element_bits(wanted->type, zv_array_data(wanted), index);
    else
        zv_element_set(result->type, &rounded, 0,
                       zv_element_get(wanted->type, zv_array_data(wanted), index));
    return memcmp(expected, (const char *)zv_array_data(result) + index * size, size) == 0;
}

static double slack(const zv_reference *reference, size_t index, double wanted)
{
    double allowed = reference->absolute + reference->relative * fabs(wanted);
    if (!reference->row_slack)
        return allowed;
    size_t row = index / reference->columns, batch = row / reference->rows;
    return allowed + reference->row_slack[row] *
                         reference->column_slack[index - (row - batch) * reference->columns];
}

static void check_elements(size_t begin, size_t end, void *argument)
{
    checking *task = argument;
    const zv_array *values = &task->reference->values, *result = task->result;
    const void *wanted_data = zv_array_data(values), *result_data = zv_array_data(result);
    zv_mismatch found = {.first = UINT64_MAX};
    for (size_t i = begin; i < end; i++) {
        double wanted = zv_element_get(values->type, wanted_data, i);
        double got = zv_element_get(result->type, result_data, i), error = fabs(got - wanted);
        /* A double cannot tell large 64-bit integers apart. */
        bool comparable =
            zv_types[result->type].class == 'f' ? isfinite(wanted) : fabs(wanted) < 0x1p53;
        bool close = comparable && error <= slack(task->reference, i, wanted);
        if (!close && ((isnan(wanted) && isnan(got)) || is_exact(values, result, i)))
            continue;
        if (!close && !found.count++)
            found.first = i;
        found.max_error = error > found.max_error ? error : found.max_error;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->lock);
    task->found =
        (zv_mismatch){task->found.count + found.count, MIN(task->found.first, found.first),
                      MAX(task->found.max_error, found.max_error)};
}

zv_mismatch zv_reference_check(const zv_reference *reference, const zv_array *result)
{
    checking task = {reference, result, .found = {.first = UINT64_MAX}};
    zv_parallel(zv_array_count(result), GRAIN, check_elements, &task);
    return task.found;
}

void zv_reference_clear(zv_reference *reference)
{
    zv_array_clear(&reference->values);
    g_clear_pointer(&reference->row_slack, g_free);
    g_clear_pointer(&reference->column_slack, g_free);
}
