#include "ze/bridge/mark.h"

#include <stdlib.h>

#include "base/clock.h"
#include "ze/bridge/standin.h"

cl_event *zv_ze_span_next(zv_ze_span *span)
{
    if (!span)
        return NULL;
    if (!span->first)
        return &span->first;
    if (span->last)
        clReleaseEvent(span->last);
    span->last = NULL;
    return &span->last;
}

zv_ze_track *zv_ze_track_new(bool on_cpu)
{
    zv_ze_track *track = malloc(sizeof *track);
    if (track)
        *track = (zv_ze_track){.references = 1, .on_cpu = on_cpu};
    return track;
}

void zv_ze_track_release(zv_ze_track *track)
{
    if (track && zv_ze_let_go(&track->references))
        free(track);
}

void zv_ze_track_advance(zv_ze_track *track, uint64_t passed)
{
    uint64_t known = track->passed;
    while (known < passed && !atomic_compare_exchange_weak(&track->passed, &known, passed))
        continue;
}

zv_ze_mark *zv_ze_mark_new(void)
{
    zv_ze_mark *mark = malloc(sizeof *mark);
    if (mark)
        *mark = (zv_ze_mark){.references = 1};
    return mark;
}

zv_ze_mark *zv_ze_mark_retain(zv_ze_mark *mark)
{
    if (mark)
        mark->references++;
    return mark;
}

void zv_ze_mark_release(zv_ze_mark *mark)
{
    if (!mark || !zv_ze_let_go(&mark->references))
        return;
    const cl_event events[] = {mark->span.first, mark->span.last, mark->span.done};
    for (size_t i = 0; i < ZV_ZE_COUNT(events); i++)
        if (events[i])
            clReleaseEvent(events[i]);
    zv_ze_track_release(mark->track);
    free(mark);
}

void zv_ze_mark_issue(zv_ze_mark *mark, zv_ze_track *track, ze_result_t failure)
{
    track->references++;
    mark->track = track;
    mark->place = track->issued + 1;
    atomic_store_explicit(&track->issued, mark->place, memory_order_release);
    mark->failure = failure;
    atomic_store_explicit(&mark->issued, true, memory_order_release);
}

bool zv_ze_mark_passed(const zv_ze_mark *mark)
{
    return !mark->failure && mark->place <= mark->track->passed;
}

static cl_event last_timed(const zv_ze_span *span)
{
    return span->last ? span->last : span->first;
}

cl_event zv_ze_mark_event(const zv_ze_mark *mark)
{
    return mark->span.done ? mark->span.done : last_timed(&mark->span);
}

ze_result_t zv_ze_mark_status(zv_ze_mark *mark)
{
    if (!mark->issued)
        return ZE_RESULT_NOT_READY;
    if (mark->failure || zv_ze_mark_passed(mark))
        return mark->failure;
    /* The end time would save a call, but on NVIDIA it is no proof of completion. */
    cl_int status;
    ZV_ZE_TRY(ZV_ZE_CL(clGetEventInfo, zv_ze_mark_event(mark), CL_EVENT_COMMAND_EXECUTION_STATUS,
                       sizeof status, &status, NULL));
    if (status < 0)
        return zv_ze_fail(ZE_RESULT_ERROR_DEVICE_LOST, "a command ended with OpenCL error %d",
                          status);
    if (status != CL_COMPLETE)
        return ZE_RESULT_NOT_READY;
    zv_ze_track_advance(mark->track, mark->place);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zv_ze_mark_wait(zv_ze_mark *mark, uint64_t timeout_ns)
{
    ze_result_t status = zv_ze_mark_status(mark);
    if (status != ZE_RESULT_NOT_READY || !timeout_ns)
        return status;
    uint64_t since = zv_now_ns(), left = timeout_ns;
    for (; status == ZE_RESULT_NOT_READY && left; left = zv_ze_time_left(since, timeout_ns)) {
        bool in_opencl = mark->issued && !mark->failure;
        if (in_opencl && timeout_ns == UINT64_MAX) {
            cl_event event = zv_ze_mark_event(mark);
            if (clWaitForEvents(1, &event) != CL_SUCCESS)
                return zv_ze_fail(ZE_RESULT_ERROR_DEVICE_LOST, "a command failed on the device");
            zv_ze_track_advance(mark->track, mark->place);
        } else if (!(in_opencl && mark->track->on_cpu && zv_ze_stand_in(mark, left))) {
            zv_ze_pause(since, timeout_ns);
        }
        status = zv_ze_mark_status(mark);
    }
    return status;
}

ze_result_t zv_ze_mark_times(zv_ze_mark *mark, ze_kernel_timestamp_result_t *times)
{
    ZV_ZE_TRY(zv_ze_mark_status(mark));
    cl_ulong start, end;
    ZV_ZE_TRY(ZV_ZE_CL(clGetEventProfilingInfo, mark->span.first, CL_PROFILING_COMMAND_START,
                       sizeof start, &start, NULL));
    ZV_ZE_TRY(ZV_ZE_CL(clGetEventProfilingInfo, last_timed(&mark->span), CL_PROFILING_COMMAND_END,
                       sizeof end, &end, NULL));
    times->global = times->context = (ze_kernel_timestamp_data_t){start, end};
    return ZE_RESULT_SUCCESS;
}
