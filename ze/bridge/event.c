#include "ze/bridge/event.h"

#include <stdlib.h>

#include "base/clock.h"

struct _ze_event_pool_handle_t {
    ze_handle_t handle;
    ze_context_handle_t context;
    ze_event_pool_flags_t flags;
    uint32_t count;
    ze_event_counter_based_flags_t counter_flags;
};

zv_ze_event *zv_ze_event_new(void)
{
    zv_ze_event *event = zv_ze_new_handle(sizeof *event);
    if (event) {
        event->references = 1;
        pthread_mutex_init(&event->lock, NULL);
    }
    return event;
}

zv_ze_event *zv_ze_event_retain(zv_ze_event *event)
{
    if (event)
        event->references++;
    return event;
}

static void set_locked(zv_ze_event *event, bool signalled, zv_ze_mark *source)
{
    zv_ze_mark_release(event->source);
    event->source = source;
    event->signalled = signalled;
}

static void apply_oldest_locked(zv_ze_event *event)
{
    zv_ze_mark *mark = event->pending;
    event->pending = mark->next;
    set_locked(event, !mark->resets, mark);
}

void zv_ze_event_release(zv_ze_event *event)
{
    if (!event || !zv_ze_let_go(&event->references))
        return;
    while (event->pending)
        apply_oldest_locked(event);
    zv_ze_mark_release(event->source);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

/* A failed signal is applied too, so that those who wait hear of the failure. */
static void update_locked(zv_ze_event *event)
{
    while (event->pending && zv_ze_mark_status(event->pending) != ZE_RESULT_NOT_READY)
        apply_oldest_locked(event);
}

void zv_ze_event_follow(zv_ze_event *event, zv_ze_mark *mark)
{
    zv_ze_mark_retain(mark);
    pthread_mutex_lock(&event->lock);
    if (event->counter_flags) {
        set_locked(event, true, mark);
    } else {
        update_locked(event);
        *(event->pending ? &event->last_pending->next : &event->pending) = mark;
        event->last_pending = mark;
    }
    pthread_mutex_unlock(&event->lock);
}

bool zv_ze_event_awaitable(zv_ze_event *event, bool idle, zv_ze_mark **mark)
{
    pthread_mutex_lock(&event->lock);
    if (idle)
        update_locked(event);
    bool present = !event->pending || (idle && event->signalled);
    bool awaitable = present ? event->signalled : !event->last_pending->resets;
    if (awaitable)
        *mark = zv_ze_mark_retain(present ? event->source : event->last_pending);
    pthread_mutex_unlock(&event->lock);
    return awaitable;
}

/* Whether the event is signalled, with its source. If not, *mark is the next signal to come. */
static bool look(zv_ze_event *event, zv_ze_mark **mark)
{
    pthread_mutex_lock(&event->lock);
    update_locked(event);
    bool signalled = event->signalled;
    *mark = signalled ? event->source : event->pending;
    while (*mark && (*mark)->resets)
        *mark = (*mark)->next;
    zv_ze_mark_retain(*mark);
    pthread_mutex_unlock(&event->lock);
    return signalled;
}

ze_result_t zv_ze_event_wait(zv_ze_event *event, uint64_t timeout_ns)
{
    uint64_t since = zv_now_ns();
    zv_ze_mark *mark;
    while (!look(event, &mark) && !mark)
        if (!zv_ze_pause(since, timeout_ns))
            return ZE_RESULT_NOT_READY;
    if (!mark)
        return ZE_RESULT_SUCCESS;
    ze_result_t result = zv_ze_mark_wait(mark, zv_ze_time_left(since, timeout_ns));
    zv_ze_mark_release(mark);
    return result;
}

ze_result_t zv_ze_event_set(zv_ze_event *event, bool signalled)
{
    if (event->counter_flags)
        return zv_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                          "the host cannot change a counter-based event");
    pthread_mutex_lock(&event->lock);
    update_locked(event);
    set_locked(event, signalled, NULL);
    pthread_mutex_unlock(&event->lock);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zv_ze_event_times(zv_ze_event *event, ze_kernel_timestamp_result_t *times)
{
    zv_ze_mark *mark;
    ze_result_t result = ZE_RESULT_NOT_READY;
    if (look(event, &mark))
        result = mark ? zv_ze_mark_times(mark, times)
                      : zv_ze_fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "no command signalled the event");
    zv_ze_mark_release(mark);
    return result;
}

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *desc,
                               uint32_t device_count, ze_device_handle_t *devices,
                               ze_event_pool_handle_t *created)
{
    if (desc->flags & ZE_EVENT_POOL_FLAG_IPC)
        return zv_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "events stay in one process");
    ze_event_pool_handle_t pool = *created = zv_ze_new_handle(sizeof *pool);
    if (!pool)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    pool->context = context;
    pool->flags = desc->flags;
    pool->count = desc->count;
    const ze_event_pool_counter_based_exp_desc_t *counter =
        zv_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
    if (counter)
        pool->counter_flags =
            counter->flags ? counter->flags : ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool)
{
    free(pool);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pool_context(ze_event_pool_handle_t pool, ze_context_handle_t *context)
{
    *context = pool->context;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pool_flags(ze_event_pool_handle_t pool, ze_event_pool_flags_t *flags)
{
    *flags = pool->flags;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_with(ze_event_counter_based_flags_t counter_flags,
                               ze_event_scope_flags_t signal, ze_event_scope_flags_t wait,
                               ze_event_handle_t *created)
{
    zv_ze_event *event = *created = zv_ze_event_new();
    if (!event)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    event->counter_flags = counter_flags;
    event->signalled = counter_flags != 0;
    event->signal_scope = signal;
    event->wait_scope = wait;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *event)
{
    if (desc->index >= pool->count)
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pool has %u events", pool->count);
    ZV_ZE_TRY(create_with(pool->counter_flags, desc->signal, desc->wait, event));
    (*event)->pool = pool;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_counter_based(ze_context_handle_t context, ze_device_handle_t device,
                                        const ze_event_counter_based_desc_t *desc,
                                        ze_event_handle_t *event)
{
    const ze_event_counter_based_flags_t lists =
        ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    if (desc->pNext || (desc->flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC))
        return zv_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "events have no external storage");
    return create_with(desc->flags |
                           (desc->flags & lists ? 0 : ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE),
                       desc->signal, desc->wait, event);
}

static ze_result_t destroy(ze_event_handle_t event)
{
    zv_ze_event_release(event);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t host_signal(ze_event_handle_t event)
{
    return zv_ze_event_set(event, true);
}

static ze_result_t host_reset(ze_event_handle_t event)
{
    return zv_ze_event_set(event, false);
}

static ze_result_t query_status(ze_event_handle_t event)
{
    return zv_ze_event_wait(event, 0);
}

static ze_result_t query_timestamps(ze_event_handle_t event, ze_device_handle_t device,
                                    uint32_t *count, ze_kernel_timestamp_result_t *times)
{
    return zv_ze_give_count(1, count, times) ? zv_ze_event_times(event, times) : ZE_RESULT_SUCCESS;
}

static ze_result_t get_pool(ze_event_handle_t event, ze_event_pool_handle_t *pool)
{
    *pool = event->pool;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_signal_scope(ze_event_handle_t event, ze_event_scope_flags_t *scope)
{
    *scope = event->signal_scope;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_wait_scope(ze_event_handle_t event, ze_event_scope_flags_t *scope)
{
    *scope = event->wait_scope;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_counter_flags(ze_event_handle_t event, ze_event_counter_based_flags_t *flags)
{
    *flags = event->counter_flags;
    return ZE_RESULT_SUCCESS;
}

const zv_ze_slot zv_ze_event_slots[] = {
    ZV_ZE_SLOT(ze.EventPool, Create, 0, create_pool),
    ZV_ZE_SLOT(ze.EventPool, Destroy, 0, destroy_pool),
    ZV_ZE_SLOT(ze.EventPool, GetContextHandle, 9, get_pool_context),
    ZV_ZE_SLOT(ze.EventPool, GetFlags, 9, get_pool_flags),
    ZV_ZE_SLOT(ze.Event, Create, 0, create),
    ZV_ZE_SLOT(ze.Event, CounterBasedCreate, 15, create_counter_based),
    ZV_ZE_SLOT(ze.Event, Destroy, 0, destroy),
    ZV_ZE_SLOT(ze.Event, HostSignal, 0, host_signal),
    ZV_ZE_SLOT(ze.Event, HostReset, 0, host_reset),
    ZV_ZE_SLOT(ze.Event, HostSynchronize, 0, zv_ze_event_wait),
    ZV_ZE_SLOT(ze.Event, QueryStatus, 0, query_status),
    ZV_ZE_SLOT(ze.Event, QueryKernelTimestamp, 0, zv_ze_event_times),
    ZV_ZE_SLOT(ze.EventExp, QueryTimestampsExp, 2, query_timestamps),
    ZV_ZE_SLOT(ze.Event, GetEventPool, 9, get_pool),
    ZV_ZE_SLOT(ze.Event, GetSignalScope, 9, get_signal_scope),
    ZV_ZE_SLOT(ze.Event, GetWaitScope, 9, get_wait_scope),
    ZV_ZE_SLOT(ze.Event, GetCounterBasedFlags, 17, get_counter_flags),
    {0},
};
