/* What the bridge adds to a launch over plain OpenCL, and whether their kernel times agree.
 * Usage: ZEVK_HOME=$PWD/build ZEVK_SOURCE_DIR=$PWD build/tests/bench/bridge */
#include "base/stats.h"
#include "tests/bridge/rig.h"

#include <stdio.h>

enum { BATCH = 64, ROUNDS = 300, TIMED_ROUNDS = 101, WIDE_ROUNDS = 31 };

static struct {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_event events[BATCH];
} plain;

static struct {
    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    ze_event_handle_t events[BATCH];
} bridged;

static void set_rounds(uint32_t rounds)
{
    clSetKernelArg(plain.kernel, 1, sizeof rounds, &rounds);
    OK(zeKernelSetArgumentValue(bridged.kernel, 1, sizeof rounds, &rounds));
}

static void set_up(void)
{
    rig_open();
    const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    plain.queue =
        clCreateCommandQueueWithProperties(rig.cl_context, rig.cl_device, profiling, NULL);
    g_auto(cl_program) program = rig_compile("kernels.cl", "");
    plain.kernel = clCreateKernel(program, "spin", NULL);
    clSetKernelArgSVMPointer(plain.kernel, 0, clSVMAlloc(rig.cl_context, CL_MEM_READ_WRITE, 4, 0));
    bridged.list = rig_immediate_list();
    bridged.kernel = rig_spinner(rig_allocate(ZE_MEMORY_TYPE_DEVICE, 4), 0);
    for (int i = 0; i < BATCH; i++)
        bridged.events[i] = rig_event();
}

/* The host's time for each launch of a batch, which includes reading and recycling its event
 * but not the wait, and the last kernel's time on the device. */
typedef struct {
    double host_ns, kernel_ns;
} cost;

/* Both read an event's times and recycle it. */
static double take_duration(cl_event event)
{
    cl_ulong start, end;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(event);
    return (double)(end - start);
}

static double take_bridged_duration(ze_event_handle_t event)
{
    ze_kernel_timestamp_data_t times = rig_times(event);
    OK(zeEventHostReset(event));
    return (double)(times.kernelEnd - times.kernelStart);
}

typedef enum { NO_EVENTS, AWAIT_QUEUE, AWAIT_LAST_EVENT } style;

static cost run_plain(int launches, style events)
{
    const size_t one = 1;
    double kernel_ns = 0;
    uint64_t began = zv_now_ns();
    for (int i = 0; i < launches; i++) {
        clEnqueueNDRangeKernel(plain.queue, plain.kernel, 1, NULL, &one, &one, 0, NULL,
                               events ? &plain.events[i] : NULL);
        clFlush(plain.queue);
    }
    uint64_t launching = zv_now_ns() - began;
    if (events == AWAIT_LAST_EVENT)
        g_assert_cmpint(clWaitForEvents(1, &plain.events[launches - 1]), ==, CL_SUCCESS);
    else
        g_assert_cmpint(clFinish(plain.queue), ==, CL_SUCCESS);
    began = zv_now_ns();
    for (int i = 0; i < launches && events; i++)
        kernel_ns = take_duration(plain.events[i]);
    return (cost){(double)(launching + zv_now_ns() - began) / launches, kernel_ns};
}

static cost run_bridged(int launches, style events)
{
    double kernel_ns = 0;
    uint64_t began = zv_now_ns();
    for (int i = 0; i < launches; i++)
        rig_launch(bridged.list, bridged.kernel, 1, events ? bridged.events[i] : NULL, NULL);
    uint64_t launching = zv_now_ns() - began;
    if (events == AWAIT_LAST_EVENT)
        OK(zeEventHostSynchronize(bridged.events[launches - 1], FOREVER));
    else
        OK(zeCommandListHostSynchronize(bridged.list, FOREVER));
    began = zv_now_ns();
    for (int i = 0; i < launches && events; i++)
        kernel_ns = take_bridged_duration(bridged.events[i]);
    return (cost){(double)(launching + zv_now_ns() - began) / launches, kernel_ns};
}

static double median(double *values, size_t count)
{
    zv_sort(values, count);
    return zv_median(values, count);
}

static void compare_launches(const char *title, style events)
{
    double opencl[ROUNDS], bridge[ROUNDS], added[ROUNDS];
    set_rounds(0);
    for (int i = 0; i < ROUNDS; i++) {
        opencl[i] = run_plain(BATCH, events).host_ns;
        bridge[i] = run_bridged(BATCH, events).host_ns;
        added[i] = bridge[i] - opencl[i];
    }
    zv_estimate more;
    zv_estimate_median(added, ROUNDS, &more);
    printf("%-24s %10.0f ns %10.0f ns %+8.0f ns (%.0f to %.0f)\n", title, median(opencl, ROUNDS),
           median(bridge, ROUNDS), more.value, more.low, more.high);
}

static void print_times(const char *title, double *opencl, double *bridge, size_t count)
{
    double before = median(opencl, count), after = median(bridge, count);
    printf("%-24s %10.0f ns %10.0f ns %+8.2f %%\n", title, before, after,
           100 * (after / before - 1));
}

static void compare_kernel_times(const char *title, uint32_t rounds)
{
    double opencl[TIMED_ROUNDS], bridge[TIMED_ROUNDS];
    set_rounds(rounds);
    for (int i = 0; i < TIMED_ROUNDS; i++) {
        opencl[i] = run_plain(2, AWAIT_QUEUE).kernel_ns;
        bridge[i] = run_bridged(2, AWAIT_QUEUE).kernel_ns;
    }
    print_times(title, opencl, bridge, TIMED_ROUNDS);
}

/* A CPU driver runs kernels on the thread that waits, so the way of waiting could change times. */
static void compare_timed_waits(void)
{
    const size_t groups = 256, one = 1;
    double opencl[WIDE_ROUNDS], bridge[WIDE_ROUNDS];
    set_rounds(50000);
    for (int i = 0; i < WIDE_ROUNDS; i++) {
        clEnqueueNDRangeKernel(plain.queue, plain.kernel, 1, NULL, &groups, &one, 0, NULL,
                               plain.events);
        clFinish(plain.queue);
        opencl[i] = take_duration(plain.events[0]);
        rig_launch(bridged.list, bridged.kernel, groups, bridged.events[0], NULL);
        OK(zeCommandListHostSynchronize(bridged.list, 60 * ZV_NS_PER_S));
        bridge[i] = take_bridged_duration(bridged.events[0]);
    }
    print_times("wide kernel, timed wait", opencl, bridge, WIDE_ROUNDS);
}

int main(void)
{
    set_up();
    printf("%s, medians\n%-24s %13s %13s\n", rig.properties.name, "", "OpenCL", "bridge");
    compare_launches("launch with no event", NO_EVENTS);
    compare_launches("launch with timestamps", AWAIT_QUEUE);
    compare_launches("the same, event awaited", AWAIT_LAST_EVENT);
    compare_kernel_times("short kernel", 5000);
    compare_kernel_times("long kernel", 300000);
    compare_timed_waits();
    return 0;
}
