/* A point in the work of a stream, which can be waited for and timed. */
#pragma once

#include "ze/bridge/bridge.h"

/* The OpenCL events of one command. Its time runs from the start of the first to the end of the
 * last. */
typedef struct {
    cl_event first, last; /* `last` is NULL if there is only one */
    cl_event done;        /* a later event that is waited for but not timed, or NULL */
} zv_ze_span;

/* Where to store the event of a command's next OpenCL call. NULL if `span` is. */
cl_event *zv_ze_span_next(zv_ze_span *span);

/* How far an in-order OpenCL queue is known to have come, which saves asking for each command. */
typedef struct {
    atomic_uint references;
    bool on_cpu;
    _Atomic uint64_t issued, passed; /* counts of marks */
} zv_ze_track;

zv_ze_track *zv_ze_track_new(bool on_cpu);
void zv_ze_track_release(zv_ze_track *track); /* accepts NULL */
void zv_ze_track_advance(zv_ze_track *track, uint64_t passed);

typedef struct zv_ze_mark {
    atomic_uint references;
    atomic_bool issued; /* the next four fields are set, and never change again */
    ze_result_t failure;
    zv_ze_track *track;
    uint64_t place; /* on the track, from 1 */
    zv_ze_span span;
    bool resets;             /* its event, which it would otherwise signal */
    struct zv_ze_mark *next; /* among the pending marks of its event */
} zv_ze_mark;

zv_ze_mark *zv_ze_mark_new(void);
zv_ze_mark *zv_ze_mark_retain(zv_ze_mark *mark); /* both accept NULL */
void zv_ze_mark_release(zv_ze_mark *mark);

/* Publishes a mark whose span has been enqueued, or has failed to be, after all others so far. */
void zv_ze_mark_issue(zv_ze_mark *mark, zv_ze_track *track, ze_result_t failure);

/* Whether an issued mark is known to have been passed, without asking OpenCL. */
bool zv_ze_mark_passed(const zv_ze_mark *mark);

/* The OpenCL event that completes at an issued mark. */
cl_event zv_ze_mark_event(const zv_ze_mark *mark);

/* SUCCESS once the stream has passed the mark, NOT_READY before, or why it never will. */
ze_result_t zv_ze_mark_status(zv_ze_mark *mark);
ze_result_t zv_ze_mark_wait(zv_ze_mark *mark, uint64_t timeout_ns);
ze_result_t zv_ze_mark_times(zv_ze_mark *mark, ze_kernel_timestamp_result_t *times);
