/* What every part of the bridge uses: handles, errors and the loader's function tables. */
#pragma once

#include <CL/cl_ext.h>
#include <level_zero/ze_ddi_common.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "ze/chain.h"

#define ZV_ZE_COUNT(array) (sizeof(array) / sizeof(array)[0])

/* The API leaves its handle types incomplete, and the bridge completes them. */
typedef struct _ze_device_handle_t zv_ze_device;
typedef struct _ze_context_handle_t zv_ze_context;
typedef struct _ze_module_handle_t zv_ze_module;
typedef struct _ze_kernel_handle_t zv_ze_kernel;
typedef struct _ze_event_handle_t zv_ze_event;
typedef struct _ze_command_list_handle_t zv_ze_list;

/* A zeroed object that starts with the ze_handle_t by which the loader finds us, or NULL. */
void *zv_ze_new_handle(size_t size);
void zv_ze_init_handle(ze_handle_t *handle);

/* Returns `result`, and keeps the text for zeDriverGetLastErrorDescription. */
ze_result_t zv_ze_fail(ze_result_t result, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *zv_ze_last_error(void);

/* The Level Zero result for the status of an OpenCL call. */
ze_result_t zv_ze_from_cl(cl_int status, const char *call);
#define ZV_ZE_CL(call, ...) zv_ze_from_cl(call(__VA_ARGS__), #call)

#define ZV_ZE_TRY(expression)                                                                      \
    do {                                                                                           \
        ze_result_t tried = (expression);                                                          \
        if (tried != ZE_RESULT_SUCCESS)                                                            \
            return tried;                                                                          \
    } while (0)

/* Gives up a reference, and tells whether it was the last. A sole owner needs no locked
 * instruction, of which a launch has enough to show in its cost. */
static inline bool zv_ze_let_go(atomic_uint *references)
{
    return *references == 1 || !--*references;
}

/* Zeroes all of a properties structure but its stype and pNext. */
void zv_ze_clear_properties(void *properties, size_t size);

/* The API's two-call enumeration: sets *count, and returns how many items to write. */
uint32_t zv_ze_give_count(uint32_t available, uint32_t *count, const void *items);

/* The same for a block of bytes. */
ze_result_t zv_ze_give_bytes(const void *bytes, size_t available, size_t *size, void *to);

/* Pauses between two polls of a wait that began at `since_ns`, for longer as the wait goes on.
 * Returns false, at once, when the timeout has passed. UINT64_MAX never passes. */
bool zv_ze_pause(uint64_t since_ns, uint64_t timeout_ns);
uint64_t zv_ze_time_left(uint64_t since_ns, uint64_t timeout_ns);

/* A condition variable whose deadlines are on CLOCK_MONOTONIC, which is never set. */
void zv_ze_init_condition(pthread_cond_t *condition);

typedef struct {
    ze_dditable_t ze;
    zet_dditable_t zet;
    zes_dditable_t zes;
    zer_dditable_t zer;
} zv_ze_tables;

/* One entry point. Older loaders have shorter tables, so each names the version that added it. */
typedef struct {
    size_t offset;
    ze_api_version_t since;
    void (*function)(void);
} zv_ze_slot;

/* Does not compile unless `function` has the slot's type. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `table` is a member's name */
#define ZV_ZE_SLOT(table, name, minor, function)                                                   \
    {                                                                                              \
        offsetof(zv_ze_tables, table.pfn##name), ZE_API_VERSION_1_##minor,                         \
            (void (*)(void)) _Generic(((zv_ze_tables *)0)->table.pfn##name,                        \
                                      __typeof__(&(function))                                      \
                                      : (function))                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each file lists its entry points, and ends the list with an empty slot. */
extern const zv_ze_slot zv_ze_driver_slots[], zv_ze_device_slots[], zv_ze_property_slots[],
    zv_ze_context_slots[], zv_ze_memory_slots[], zv_ze_module_slots[], zv_ze_kernel_slots[],
    zv_ze_event_slots[], zv_ze_queue_slots[], zv_ze_list_slots[], zv_ze_launch_slots[],
    zv_ze_copy_slots[], zv_ze_signal_slots[], zv_ze_metric_slots[], zv_ze_query_slots[],
    zv_ze_streamer_slots[], zv_ze_sysman_slots[];
