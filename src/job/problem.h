/* A job made concrete: its sizes, types and data, which are the same for both APIs. */
#pragma once

#include "job/array.h"
#include "job/job.h"

/* What a command line changes in a job. Any member may be NULL. */
typedef struct {
    const char *size; /* "M,N,K", one number for all, or "M=1,K=2" */
    const char *type;
    char **files;     /* NAME=FILE.npy */
    json_t *settings; /* values for names in a `let` or `parameters`, as NAME or API.NAME */
    uint64_t seed;    /* of the random data */
} zv_overrides;

typedef enum { ZV_READ, ZV_WRITE, ZV_UPDATE } zv_access;

typedef struct {
    const char *name;
    zv_node node;
    zv_access access;
    zv_array array; /* the data before a launch; a ZV_WRITE buffer has none */
    char *file;     /* where the data came from, or NULL */
} zv_problem_buffer;

typedef struct {
    const zv_job *job;
    json_t *scope;    /* the sizes, `type` and the job's `let` */
    json_t *sizes;    /* the sizes alone */
    json_t *settings; /* from the overrides */
    zv_problem_buffer *buffers;
    size_t buffer_count;
    double flops, bytes; /* NaN where the job does not say */
    uint64_t seed;
} zv_problem;

/* Reads the data files and works out the shapes. `device` holds the facts that the sizes' defaults
 * may use. The job must outlive the problem. */
zv_problem *zv_problem_new(const zv_job *job, const zv_overrides *overrides, json_t *device,
                           GError **error);

/* The problem of a job whose kernels a side borrows, over the buffers of `host`. It has no data. */
zv_problem *zv_problem_borrow(const zv_job *job, const zv_problem *host, zv_node side,
                              json_t *device, GError **error);

/* Generates the data that no file gave. This is apart so that sizes can be refused first. */
bool zv_problem_fill(zv_problem *problem, GError **error);

/* The names of the job's own `let` that --set replaced, or NULL if there are none. */
json_t *zv_problem_settings(const zv_problem *problem);

/* NULL if there is no such buffer. */
zv_problem_buffer *zv_problem_find(const zv_problem *problem, const char *name);

void zv_problem_free(zv_problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zv_problem, zv_problem_free)

/* Evaluates an expression over the flat index `i`, and over the data of `inputs` unless that is
 * NULL, for each of `count` elements of `type`. */
bool zv_tabulate(zv_node expression, const json_t *scope, const zv_problem *inputs, zv_type type,
                 void *data, size_t count, GError **error);
