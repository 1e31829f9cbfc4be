/* Lists, queues, events, fences and timestamps. */
#include "tests/bridge/rig.h"
#include "tests/bridge/suites.h"

/* A counter on the device, a kernel that adds 1 to it, and an event that only the host signals. */
typedef struct {
    int *value;
    ze_kernel_handle_t add;
    ze_event_handle_t gate, done;
    ze_command_list_handle_t list, other, regular;
    ze_command_queue_handle_t queue;
} scene;

static void set_up(scene *s, const void *unused)
{
    s->value = rig_allocate(ZE_MEMORY_TYPE_DEVICE, 2 * sizeof(int));
    s->add = rig_adder(s->value, 1);
    s->gate = rig_event();
    s->done = rig_event();
    s->list = rig_immediate_list();
    s->other = rig_immediate_list();
    s->regular = rig_regular_list();
    s->queue = rig_queue();
}

static void tear_down(scene *s, const void *unused)
{
    OK(zeDeviceSynchronize(rig.device));
    OK(zeCommandQueueDestroy(s->queue));
    OK(zeCommandListDestroy(s->regular));
    OK(zeCommandListDestroy(s->other));
    OK(zeCommandListDestroy(s->list));
    OK(zeEventDestroy(s->done));
    OK(zeEventDestroy(s->gate));
    OK(zeKernelDestroy(s->add));
    OK(zeMemFree(rig.context, s->value));
}

static void waits_for_the_host(scene *s, const void *unused)
{
    rig_launch(s->list, s->add, 1, s->done, s->gate);
    RETURNS(NOT_READY, zeEventHostSynchronize(s->done, 2 * ZV_NS_PER_MS));
    RETURNS(NOT_READY, zeCommandListHostSynchronize(s->list, 0));
    RETURNS(NOT_READY, zeEventQueryKernelTimestamp(s->done, &(ze_kernel_timestamp_result_t){0}));
    g_assert_cmpint(rig_read(s->value), ==, 0);
    OK(zeEventHostSignal(s->gate));
    OK(zeEventHostSynchronize(s->done, FOREVER));
    g_assert_cmpint(rig_read(s->value), ==, 1);
    OK(zeEventHostReset(s->done));
    RETURNS(NOT_READY, zeEventQueryStatus(s->done));
}

/* The bridge takes all before a finished command as finished, but nothing after it or beside it. */
static void infers_only_earlier_commands(scene *s, const void *unused)
{
    g_auto(ze_event_handle_t) first = rig_event();
    g_auto(ze_event_handle_t) later = rig_event();
    g_auto(ze_event_handle_t) beside = rig_event();
    ze_command_list_handle_t list = rig_immediate_list();
    rig_launch(list, s->add, 1, first, NULL);
    rig_launch(list, s->add, 1, s->done, NULL);
    rig_launch(list, s->add, 1, later, s->gate);
    rig_launch(s->other, s->add, 1, beside, later);
    OK(zeEventHostSynchronize(s->done, FOREVER));
    g_assert_cmpuint(rig_times(first).kernelEnd, <=, rig_times(s->done).kernelStart);
    RETURNS(NOT_READY, zeEventQueryStatus(later));
    RETURNS(NOT_READY, zeEventQueryStatus(beside));
    OK(zeEventHostSignal(s->gate));
    OK(zeCommandListHostSynchronize(list, FOREVER));
    OK(zeCommandListDestroy(list));
    OK(zeEventHostSynchronize(beside, FOREVER));
    g_assert_cmpuint(rig_times(s->done).kernelEnd, <=, rig_times(later).kernelStart);
    g_assert_cmpint(rig_read(s->value), ==, 4);
}

static void waits_for_a_later_submission(scene *s, const void *unused)
{
    OK(zeCommandListAppendMemoryCopy(s->other, s->value + 1, s->value, sizeof(int), NULL, 1,
                                     &s->done));
    for (int i = 0; i < 50; i++)
        rig_launch(s->list, s->add, 1, i == 49 ? s->done : NULL, NULL);
    while (zeCommandListHostSynchronize(s->other, 0) == ZE_RESULT_NOT_READY)
        g_usleep(100);
    g_assert_cmpint(rig_read(s->value + 1), ==, 50);
}

/* Two lists take turns, through two events that are reset on the device each time. */
static void reuses_events_with_appended_resets(scene *s, const void *unused)
{
    int seen[20];
    for (int turn = 0; turn < 20; turn++) {
        rig_launch(s->list, s->add, 1, s->done, NULL);
        OK(zeCommandListAppendWaitOnEvents(s->list, 1, &s->gate));
        OK(zeCommandListAppendEventReset(s->list, s->gate));
    }
    for (int turn = 0; turn < 20; turn++) {
        OK(zeCommandListAppendMemoryCopy(s->other, &seen[turn], s->value, sizeof(int), NULL, 1,
                                         &s->done));
        OK(zeCommandListAppendEventReset(s->other, s->done));
        OK(zeCommandListAppendSignalEvent(s->other, s->gate));
    }
    OK(zeCommandListHostSynchronize(s->list, FOREVER));
    for (int turn = 0; turn < 20; turn++)
        g_assert_cmpint(seen[turn], ==, turn + 1);
    RETURNS(NOT_READY, zeEventQueryStatus(s->done));
    RETURNS(NOT_READY, zeEventQueryStatus(s->gate));
}

static void replays_regular_lists(scene *s, const void *unused)
{
    rig_launch(s->regular, s->add, 1, NULL, s->gate);
    OK(zeKernelSetArgumentValue(s->add, 1, sizeof(int), &(int){10}));
    rig_launch(s->regular, s->add, 1, s->done, NULL);
    OK(zeKernelSetArgumentValue(s->add, 1, sizeof(int), &(int){1000}));
    OK(zeCommandListClose(s->regular));

    ze_fence_handle_t fence;
    OK(zeFenceCreate(s->queue, &(ze_fence_desc_t){ZE_STRUCTURE_TYPE_FENCE_DESC}, &fence));
    OK(zeCommandQueueExecuteCommandLists(s->queue, 1, &s->regular, fence));
    RETURNS(NOT_READY, zeFenceQueryStatus(fence));
    OK(zeEventHostSignal(s->gate));
    OK(zeFenceHostSynchronize(fence, FOREVER));
    OK(zeFenceDestroy(fence));
    ze_kernel_timestamp_data_t first = rig_times(s->done);

    OK(zeCommandQueueExecuteCommandLists(s->queue, 1, &s->regular, NULL));
    OK(zeCommandQueueSynchronize(s->queue, 10 * ZV_NS_PER_S));
    g_assert_cmpuint(rig_times(s->done).kernelStart, >, first.kernelEnd);

    g_auto(ze_event_handle_t) after = rig_event();
    OK(zeCommandListImmediateAppendCommandListsExp(s->list, 1, &s->regular, after, 0, NULL));
    OK(zeEventHostSynchronize(after, FOREVER));
    g_assert_cmpint(rig_read(s->value), ==, 33);

    OK(zeCommandListReset(s->regular));
    rig_launch(s->regular, s->add, 1, NULL, NULL);
    OK(zeCommandListClose(s->regular));
    OK(zeCommandListImmediateAppendCommandListsWithParameters(s->list, 1, &s->regular, NULL, NULL,
                                                              0, NULL));
    OK(zeCommandListHostSynchronize(s->list, FOREVER));
    g_assert_cmpint(rig_read(s->value), ==, 1033);
}

static void counter_events_follow_submission(scene *s, const void *unused)
{
    ze_event_handle_t counter = rig_counter_event();
    OK(zeEventQueryStatus(counter));
    g_assert_cmphex(zeEventHostReset(counter), !=, ZE_RESULT_SUCCESS);
    rig_launch(s->list, s->add, 1, counter, s->gate);
    RETURNS(NOT_READY, zeEventQueryStatus(counter));
    /* This wait is for the launch above, whatever the event is used for next. */
    OK(zeCommandListAppendMemoryCopy(s->other, s->value + 1, s->value, sizeof(int), s->done, 1,
                                     &counter));
    rig_launch(s->list, s->add, 1, counter, s->done);
    OK(zeEventHostSignal(s->gate));
    OK(zeEventHostSynchronize(counter, FOREVER));
    g_assert_cmpuint(rig_times(counter).kernelStart, >=, rig_times(s->done).kernelStart);
    g_assert_cmpint(rig_read(s->value + 1), ==, 1);

    OK(zeEventHostReset(s->gate));
    rig_launch(s->list, s->add, 1, counter, s->gate);
    OK(zeEventDestroy(counter)); /* allowed while it is pending */
    OK(zeEventHostSignal(s->gate));
    OK(zeCommandListHostSynchronize(s->list, FOREVER));
    g_assert_cmpint(rig_read(s->value), ==, 3);
}

static void pools_make_counter_events(scene *s, const void *unused)
{
    ze_event_pool_counter_based_exp_desc_t counter = {
        ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, NULL,
        ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE};
    ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, &counter,
                                 ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    OK(zeEventPoolCreate(rig.context, &desc, 0, NULL, &pool));
    OK(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
    rig_launch(s->regular, s->add, 1, event, NULL);
    OK(zeCommandListClose(s->regular));
    OK(zeEventQueryStatus(event));
    for (int run = 1; run <= 3; run++) {
        OK(zeCommandQueueExecuteCommandLists(s->queue, 1, &s->regular, NULL));
        OK(zeEventHostSynchronize(event, FOREVER));
        g_assert_cmpint(rig_read(s->value), ==, run);
    }
    OK(zeEventDestroy(event));
    OK(zeEventPoolDestroy(pool));
}

static void times_lie_between_clock_readings(scene *s, const void *unused)
{
    g_auto(ze_kernel_handle_t) spin = rig_spinner(s->value, 2000000);
    struct {
        uint64_t before, after;
        ze_kernel_timestamp_result_t kernel;
    } seen, *written = rig_allocate(ZE_MEMORY_TYPE_DEVICE, sizeof seen);
    uint64_t start = zv_now_ns(), host[2], device[2];
    OK(zeDeviceGetGlobalTimestamps(rig.device, &host[0], &device[0]));
    OK(zeCommandListAppendWriteGlobalTimestamp(s->list, &written->before, NULL, 0, NULL));
    rig_launch(s->list, spin, 1, s->done, NULL);
    OK(zeCommandListAppendWriteGlobalTimestamp(s->list, &written->after, NULL, 0, NULL));
    OK(zeCommandListAppendQueryKernelTimestamps(
        s->other, 1, &s->done, written, &(size_t){2 * sizeof(uint64_t)}, NULL, 1, &s->done));
    OK(zeDeviceSynchronize(rig.device));
    OK(zeDeviceGetGlobalTimestamps(rig.device, &host[1], &device[1]));
    g_assert_true(start <= host[0] && host[1] <= zv_now_ns());
    g_assert_cmpfloat_with_epsilon(device[1] - device[0], host[1] - host[0],
                                   5e4 + (double)(host[1] - host[0]) / 1000);

    rig_copy(&seen, written, sizeof seen);
    ze_kernel_timestamp_data_t times = rig_times(s->done);
    g_assert_cmpmem(&seen.kernel.global, sizeof times, &times, sizeof times);
    g_assert_cmpuint(times.kernelEnd - times.kernelStart, >, 200000);
    const uint64_t in_order[] = {device[0],       seen.before, times.kernelStart,
                                 times.kernelEnd, seen.after,  device[1]};
    for (size_t i = 1; i < G_N_ELEMENTS(in_order); i++)
        g_assert_cmpuint(in_order[i - 1], <=, in_order[i]);
    OK(zeMemFree(rig.context, written));
}

static void barriers_have_times(scene *s, const void *unused)
{
    rig_launch(s->list, s->add, 1, s->done, NULL);
    OK(zeCommandListAppendBarrier(s->list, s->gate, 0, NULL));
    OK(zeEventHostSynchronize(s->gate, FOREVER));
    ze_kernel_timestamp_data_t kernel = rig_times(s->done), barrier = rig_times(s->gate);
    g_assert_cmpuint(barrier.kernelStart, <=, barrier.kernelEnd);
    g_assert_cmpuint(barrier.kernelStart, >=, kernel.kernelStart);
    g_assert_cmpuint(barrier.kernelEnd, >=, kernel.kernelEnd);
}

static void timed_waits_leave_no_core_idle(scene *s, const void *unused)
{
    uint32_t cores = rig.properties.numSubslicesPerSlice;
    if (cores != 2) {
        g_test_skip("only a CPU with two cores is sure to give each of them a group");
        return;
    }
    g_auto(ze_kernel_handle_t) meet = rig_kernel(rig.module, "meet");
    rig_set_pointer(meet, 0, s->value);
    rig_launch(s->list, meet, cores, NULL, NULL);
    OK(zeCommandListHostSynchronize(s->list, 600 * ZV_NS_PER_S));
    g_assert_cmpint(rig_read(s->value + 1), ==, 0);
}

static void destroys_a_list_that_waits(scene *s, const void *unused)
{
    ze_command_list_handle_t stuck = rig_immediate_list();
    rig_launch(stuck, s->add, 1, NULL, s->gate);
    OK(zeCommandListDestroy(stuck));
    g_assert_cmpint(rig_read(s->value), ==, 0);
}

void add_ordering_tests(void)
{
#define ADD(path, test) g_test_add("/ordering/" path, scene, NULL, set_up, test, tear_down)
    ADD("waits-for-the-host", waits_for_the_host);
    ADD("waits-for-a-later-submission", waits_for_a_later_submission);
    ADD("infers-only-earlier-commands", infers_only_earlier_commands);
    ADD("appended-resets", reuses_events_with_appended_resets);
    ADD("replays-regular-lists", replays_regular_lists);
    ADD("counter-events", counter_events_follow_submission);
    ADD("counter-event-pools", pools_make_counter_events);
    ADD("times-lie-between-clock-readings", times_lie_between_clock_readings);
    ADD("barriers-have-times", barriers_have_times);
    if (rig_on_cpu())
        ADD("timed-waits-leave-no-core-idle", timed_waits_leave_no_core_idle);
    ADD("destroys-a-list-that-waits", destroys_a_list_that_waits);
}
