#include "ze/bridge/stream.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/thread.h"

typedef struct {
    bool known;
    zv_ze_mark *mark; /* NULL if there is nothing left to wait for */
} dependency;

/* One execution of a command. */
typedef struct job {
    zv_ze_command *command; /* the backlog holds a reference to it; else the caller does */
    zv_ze_mark *mark;
    struct job *prev, *next;
    dependency dependencies[];
} job;

struct zv_ze_stream {
    zv_ze_device *device;
    ze_command_queue_desc_t desc;
    cl_command_queue queue;
    zv_ze_track *track;
    zv_ze_stream *prev, *next;
    _Atomic ze_result_t failure; /* of a command in the backlog, whose caller has long returned */
    atomic_bool closing;

    pthread_mutex_t lock;
    pthread_cond_t backlog_grew;
    job *backlog; /* its first job stays in it while the worker issues it */
    bool has_worker;
    pthread_t worker;
    zv_ze_event *end; /* signalled after all that was added; NULL if more has been since */
};

ze_result_t zv_ze_create_cl_queue(cl_context context, cl_device_id device, cl_command_queue *queue)
{
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_int status;
    *queue = clCreateCommandQueueWithProperties(context, device, properties, &status);
    return zv_ze_from_cl(status, "clCreateCommandQueueWithProperties");
}

/* Counter-based events take their meaning here, in the order of submission. */
static job *new_job(zv_ze_command *command)
{
    const zv_ze_ordering *ordering = &command->ordering;
    job *work = malloc(sizeof *work + ordering->wait_count * sizeof(dependency));
    if (!work)
        return NULL;
    *work = (job){.command = command};
    if (ordering->signal && !(work->mark = zv_ze_mark_new())) {
        free(work);
        return NULL;
    }
    for (uint32_t i = 0; i < ordering->wait_count; i++) {
        dependency *on = &work->dependencies[i];
        on->mark = NULL;
        on->known = ordering->waits[i]->counter_flags &&
                    zv_ze_event_awaitable(ordering->waits[i], false, &on->mark);
    }
    if (work->mark)
        work->mark->resets = command->type->resets;
    if (work->mark && ordering->signal->counter_flags)
        zv_ze_event_follow(ordering->signal, work->mark);
    return work;
}

static bool is_ready(job *work, bool idle)
{
    const zv_ze_ordering *ordering = &work->command->ordering;
    for (uint32_t i = 0; i < ordering->wait_count; i++) {
        dependency *on = &work->dependencies[i];
        on->known = on->known || zv_ze_event_awaitable(ordering->waits[i], idle, &on->mark);
        if (!on->known || (on->mark && !on->mark->issued))
            return false;
    }
    return true;
}

static ze_result_t enqueue_waits(zv_ze_stream *stream, const job *work)
{
    for (uint32_t i = 0; i < work->command->ordering.wait_count; i++) {
        zv_ze_mark *mark = work->dependencies[i].mark;
        if (!mark || zv_ze_mark_passed(mark))
            continue;
        ZV_ZE_TRY(mark->failure);
        if (mark->track == stream->track)
            continue;
        cl_event event = zv_ze_mark_event(mark);
        ZV_ZE_TRY(ZV_ZE_CL(clEnqueueBarrierWithWaitList, stream->queue, 1, &event, NULL));
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t enqueue(zv_ze_stream *stream, const job *work)
{
    zv_ze_command *command = work->command;
    zv_ze_device *device = stream->device;
    zv_ze_span *span = work->mark ? &work->mark->span : NULL;
    ZV_ZE_TRY(enqueue_waits(stream, work));
    if (command->imported_count)
        ZV_ZE_TRY(ZV_ZE_CL(device->acquire, stream->queue, command->imported_count,
                           command->imported, 0, NULL, NULL));
    if (command->type->on_host)
        ZV_ZE_TRY(ZV_ZE_CL(clFinish, stream->queue));
    if (command->type->run)
        ZV_ZE_TRY(command->type->run(command, &(zv_ze_target){device, stream->queue, span}));
    if (span && !span->first)
        ZV_ZE_TRY(ZV_ZE_CL(clEnqueueMarkerWithWaitList, stream->queue, 0, NULL, &span->first));
    if (command->imported_count)
        ZV_ZE_TRY(ZV_ZE_CL(device->release, stream->queue, command->imported_count,
                           command->imported, 0, NULL, span ? &span->done : NULL));
    return ZE_RESULT_SUCCESS;
}

/* Publishes the job's mark. A command that was refused to its caller's face signals nothing. */
static void conclude(zv_ze_stream *stream, job *work, ze_result_t result, bool refused)
{
    zv_ze_event *signal = work->command->ordering.signal;
    if (!signal)
        return;
    zv_ze_mark_issue(work->mark, stream->track, result);
    if (!signal->counter_flags && !refused)
        zv_ze_event_follow(signal, work->mark);
}

static void free_job(job *work)
{
    for (uint32_t i = 0; i < work->command->ordering.wait_count; i++)
        zv_ze_mark_release(work->dependencies[i].mark);
    zv_ze_mark_release(work->mark);
    free(work);
}

static ze_result_t await_signals(zv_ze_stream *stream, job *work)
{
    if (is_ready(work, false))
        return ZE_RESULT_SUCCESS;
    ZV_ZE_TRY(ZV_ZE_CL(clFinish, stream->queue));
    for (uint64_t since = zv_now_ns(); !is_ready(work, true); zv_ze_pause(since, UINT64_MAX))
        if (stream->closing)
            return ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT;
    return ZE_RESULT_SUCCESS;
}

static void issue_from_backlog(zv_ze_stream *stream, job *work)
{
    ze_result_t result = stream->failure;
    if (result == ZE_RESULT_SUCCESS)
        result = await_signals(stream, work);
    if (result == ZE_RESULT_SUCCESS)
        result = enqueue(stream, work);
    if (result == ZE_RESULT_SUCCESS)
        result = ZV_ZE_CL(clFlush, stream->queue);
    stream->failure = result;
    conclude(stream, work, result, false);
}

static void *work_off_backlog(void *argument)
{
    zv_ze_stream *stream = argument;
    pthread_mutex_lock(&stream->lock);
    while (stream->backlog || !stream->closing) {
        job *work = stream->backlog;
        if (!work) {
            pthread_cond_wait(&stream->backlog_grew, &stream->lock);
            continue;
        }
        pthread_mutex_unlock(&stream->lock);
        issue_from_backlog(stream, work);
        pthread_mutex_lock(&stream->lock);
        DL_DELETE(stream->backlog, work);
        zv_ze_command *command = work->command;
        free_job(work);
        zv_ze_command_release(command);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

static ze_result_t add_locked(zv_ze_stream *stream, zv_ze_command *command)
{
    job *work = new_job(command);
    if (!work)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    ze_result_t result = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    if (!stream->backlog && !command->type->on_host && is_ready(work, false)) {
        result = enqueue(stream, work);
    } else if (stream->has_worker ||
               zv_start_quiet_thread(&stream->worker, work_off_backlog, stream)) {
        stream->has_worker = true;
        command->references++;
        DL_APPEND(stream->backlog, work);
        pthread_cond_signal(&stream->backlog_grew);
        return ZE_RESULT_SUCCESS;
    }
    conclude(stream, work, result, result != ZE_RESULT_SUCCESS);
    free_job(work);
    return result;
}

ze_result_t zv_ze_stream_add(zv_ze_stream *stream, zv_ze_command *command)
{
    ZV_ZE_TRY(stream->failure);
    pthread_mutex_lock(&stream->lock);
    ze_result_t result = add_locked(stream, command);
    zv_ze_event_release(stream->end);
    stream->end = NULL;
    pthread_mutex_unlock(&stream->lock);
    return result;
}

ze_result_t zv_ze_stream_add_barrier(zv_ze_stream *stream, zv_ze_ordering ordering)
{
    if (!ordering.signal && !ordering.wait_count)
        return ZE_RESULT_SUCCESS;
    zv_ze_command *barrier = zv_ze_command_new(&zv_ze_barrier, 0, ordering);
    ze_result_t result =
        barrier ? zv_ze_stream_add(stream, barrier) : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    zv_ze_command_release(barrier);
    return result;
}

ze_result_t zv_ze_stream_flush(zv_ze_stream *stream)
{
    if (stream->desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)
        return zv_ze_stream_wait(stream, UINT64_MAX);
    return ZV_ZE_CL(clFlush, stream->queue);
}

/* Polls share one event, since a new one would never have completed yet. */
static ze_result_t signal_end_locked(zv_ze_stream *stream)
{
    zv_ze_event *end = zv_ze_event_new();
    zv_ze_command *barrier = zv_ze_command_new(&zv_ze_barrier, 0, (zv_ze_ordering){end});
    ze_result_t result =
        end && barrier ? add_locked(stream, barrier) : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    if (result == ZE_RESULT_SUCCESS) {
        stream->end = zv_ze_event_retain(end);
        result = ZV_ZE_CL(clFlush, stream->queue);
    }
    zv_ze_command_release(barrier);
    zv_ze_event_release(end);
    return result;
}

static ze_result_t finish(zv_ze_stream *stream)
{
    uint64_t issued = stream->track->issued;
    if (clFinish(stream->queue) != CL_SUCCESS)
        return zv_ze_fail(ZE_RESULT_ERROR_DEVICE_LOST, "a command failed on the device");
    zv_ze_track_advance(stream->track, issued);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zv_ze_stream_wait(zv_ze_stream *stream, uint64_t timeout_ns)
{
    ze_result_t result = ZE_RESULT_SUCCESS;
    pthread_mutex_lock(&stream->lock);
    bool all_issued = !stream->backlog;
    if (!stream->end && !(all_issued && timeout_ns == UINT64_MAX))
        result = signal_end_locked(stream);
    zv_ze_event *end = zv_ze_event_retain(stream->end);
    pthread_mutex_unlock(&stream->lock);
    if (result == ZE_RESULT_SUCCESS)
        result = end ? zv_ze_event_wait(end, timeout_ns) : finish(stream);
    zv_ze_event_release(end);
    return stream->failure ? stream->failure : result;
}

ze_result_t zv_ze_finish_streams(zv_ze_device *device)
{
    ze_result_t result = ZE_RESULT_SUCCESS;
    pthread_rwlock_rdlock(&device->streams_lock);
    for (zv_ze_stream *stream = device->streams; stream && !result; stream = stream->next)
        result = zv_ze_stream_wait(stream, UINT64_MAX);
    pthread_rwlock_unlock(&device->streams_lock);
    return result;
}

ze_result_t zv_ze_stream_new(zv_ze_device *device, const ze_command_queue_desc_t *desc,
                             zv_ze_stream **created)
{
    if (desc->ordinal || desc->index)
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                          "the device has only queue 0 of group 0");
    cl_command_queue queue;
    ZV_ZE_TRY(zv_ze_device_open(device));
    ZV_ZE_TRY(zv_ze_create_cl_queue(device->context, device->id, &queue));
    zv_ze_track *track = zv_ze_track_new(device->is_cpu);
    zv_ze_stream *stream = *created = track ? malloc(sizeof *stream) : NULL;
    if (!stream) {
        zv_ze_track_release(track);
        clReleaseCommandQueue(queue);
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
    *stream = (zv_ze_stream){.device = device,
                             .desc = *desc,
                             .queue = queue,
                             .track = track,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .backlog_grew = PTHREAD_COND_INITIALIZER};
    pthread_rwlock_wrlock(&device->streams_lock);
    DL_APPEND(device->streams, stream);
    pthread_rwlock_unlock(&device->streams_lock);
    return ZE_RESULT_SUCCESS;
}

void zv_ze_stream_free(zv_ze_stream *stream)
{
    if (!stream)
        return;
    pthread_rwlock_wrlock(&stream->device->streams_lock);
    DL_DELETE(stream->device->streams, stream);
    pthread_rwlock_unlock(&stream->device->streams_lock);
    pthread_mutex_lock(&stream->lock);
    stream->closing = true;
    pthread_cond_signal(&stream->backlog_grew);
    pthread_mutex_unlock(&stream->lock);
    if (stream->has_worker)
        pthread_join(stream->worker, NULL);
    zv_ze_event_release(stream->end);
    zv_ze_track_release(stream->track);
    clReleaseCommandQueue(stream->queue);
    free(stream);
}

const ze_command_queue_desc_t *zv_ze_stream_desc(const zv_ze_stream *stream)
{
    return &stream->desc;
}
