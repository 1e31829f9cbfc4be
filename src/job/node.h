/* A value in a job file that knows its place there, so that every error can name it. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "device/type.h"

typedef struct {
    json_t *json; /* NULL where the file has no such value */
    const char *file;
    char place[120]; /* as level_zero[1].arguments[2] */
} zv_node;

zv_node zv_node_member(zv_node node, const char *key);
zv_node zv_node_element(zv_node node, size_t index);

/* Fails as bad input with "FILE: PLACE: ...". */
bool zv_node_fail(zv_node node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "FILE: PLACE: " before an error that is already set, and is false. */
bool zv_node_blame(zv_node node, GError **error);

/* A string is evaluated as an expression; anything else is itself. */
json_t *zv_node_value(zv_node node, const json_t *scope, GError **error);

bool zv_node_number(zv_node node, const json_t *scope, double *value, GError **error);
bool zv_node_integer(zv_node node, const json_t *scope, int64_t min, int64_t max, int64_t *value,
                     GError **error);

/* An absent node is true. */
bool zv_node_truth(zv_node node, const json_t *scope, bool *value, GError **error);

/* Fails on the first of a list of expressions that is false. */
bool zv_node_require(zv_node conditions, const json_t *scope, GError **error);

/* A type's name, or an expression that gives one. */
bool zv_node_type(zv_node node, const json_t *scope, zv_type *type, GError **error);

/* One to three positive integers, filled up with ones. */
bool zv_node_extent(zv_node node, const json_t *scope, uint32_t extent[3], GError **error);

/* Evaluates the members of a `let` in order into `scope`. A name in `settings` takes that value. */
bool zv_node_let(zv_node let, json_t *scope, const json_t *settings, GError **error);

/* The path that a string names, relative to the job file. */
char *zv_node_path(zv_node node);
