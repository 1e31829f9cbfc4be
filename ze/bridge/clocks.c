/* Relates the clock of a device's events to the host's. */
#include "base/clock.h"
#include "ze/bridge/device.h"

#define MARKER_PATIENCE_NS 100000

/* The thread may be descheduled during a reading, so the tightest of a few counts. */
enum { READINGS = 3 };

static uint64_t width(const zv_ze_clock_reading *reading)
{
    return reading->after - reading->before;
}

static ze_result_t read_timer(zv_ze_device *device, zv_ze_clock_reading *best)
{
    for (int i = 0; i < READINGS; i++) {
        zv_ze_clock_reading now = {zv_now_ns()};
        cl_ulong host;
        ZV_ZE_TRY(ZV_ZE_CL(clGetDeviceAndHostTimer, device->id, &now.device, &host));
        now.after = zv_now_ns();
        if (i == 0 || width(&now) < width(best))
            *best = now;
    }
    return ZE_RESULT_SUCCESS;
}

/* A driver with no timer call still notes on the device's clock when a command is enqueued. */
static ze_result_t enqueue_marker(zv_ze_device *device)
{
    zv_ze_track *track = zv_ze_track_new(false);
    zv_ze_mark *mark = track ? zv_ze_mark_new() : NULL;
    if (!mark) {
        zv_ze_track_release(track);
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
    device->clock.pending.before = zv_now_ns();
    ze_result_t failure =
        ZV_ZE_CL(clEnqueueMarkerWithWaitList, device->service, 0, NULL, &mark->span.first);
    device->clock.pending.after = zv_now_ns();
    zv_ze_mark_issue(mark, track, failure);
    zv_ze_track_release(track);
    device->clock.marker = mark;
    return ZV_ZE_CL(clFlush, device->service);
}

static ze_result_t collect_marker(zv_ze_device *device, uint64_t timeout_ns)
{
    zv_ze_mark *mark = device->clock.marker;
    ZV_ZE_TRY(zv_ze_mark_wait(mark, timeout_ns));
    ze_result_t result =
        ZV_ZE_CL(clGetEventProfilingInfo, mark->span.first, CL_PROFILING_COMMAND_QUEUED,
                 sizeof(cl_ulong), &device->clock.pending.device, NULL);
    zv_ze_mark_release(mark);
    device->clock.marker = NULL;
    return result;
}

/* A reading blurs with age, as the clocks drift apart by some parts in a million. */
static uint64_t uncertainty(const zv_ze_clock_reading *reading, uint64_t now)
{
    return width(reading) + (now - reading->after) / 100000;
}

/* NVIDIA's driver completes no marker while a kernel runs, on any queue. The program must not
 * wait for that, so the marker is left for a later call and the last reading stands. */
static ze_result_t read_markers_locked(zv_ze_device *device)
{
    zv_ze_clock_reading *best = &device->clock.best, *pending = &device->clock.pending;
    for (int i = 0; i < READINGS; i++) {
        uint64_t patience_ns = device->clock.marker ? 0 : MARKER_PATIENCE_NS;
        if (!device->clock.marker)
            ZV_ZE_TRY(enqueue_marker(device));
        ze_result_t result = collect_marker(device, best->after ? patience_ns : UINT64_MAX);
        if (result != ZE_RESULT_SUCCESS)
            return result == ZE_RESULT_NOT_READY ? ZE_RESULT_SUCCESS : result;
        if (!best->after || width(pending) < uncertainty(best, pending->after))
            *best = *pending;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t read_markers(zv_ze_device *device, zv_ze_clock_reading *best)
{
    ZV_ZE_TRY(zv_ze_device_open(device));
    pthread_mutex_lock(&device->clock.lock);
    ze_result_t result = read_markers_locked(device);
    *best = device->clock.best;
    pthread_mutex_unlock(&device->clock.lock);
    return result;
}

ze_result_t zv_ze_device_clocks(zv_ze_device *device, uint64_t *host_ns, uint64_t *device_ns)
{
    cl_ulong resolution = 0;
    clGetPlatformInfo(device->platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution,
                      &resolution, NULL);
    zv_ze_clock_reading best;
    ZV_ZE_TRY(resolution ? read_timer(device, &best) : read_markers(device, &best));
    *host_ns = zv_now_ns();
    *device_ns = best.device + (*host_ns - (best.before + width(&best) / 2));
    return ZE_RESULT_SUCCESS;
}
