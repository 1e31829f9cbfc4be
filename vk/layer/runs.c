/* Runs of command buffers, from their submission until their results are in the profile. */
#include "vk/clock.h"
#include "vk/layer/layer.h"

/* Clocks drift apart by some microseconds in this time. */
#define CLOCK_LIFETIME_NS (100 * ZV_NS_PER_MS)

static bool share_a_block(const zv_vk_commands *one, const zv_vk_commands *other)
{
    for (const zv_vk_block *mine = one->recording.blocks; mine; mine = mine->next)
        for (const zv_vk_block *theirs = other->recording.blocks; theirs; theirs = theirs->next)
            if (mine->origin == theirs->origin)
                return true;
    return false;
}

/* Ordering the two queues could deadlock the program, so such runs go without times. */
static void mark_races(zv_vk_commands *commands)
{
    for (const zv_vk_queue *queue = commands->device->queues; queue; queue = queue->next) {
        zv_vk_commands *other = queue == commands->run.queue ? NULL : queue->pending;
        for (; other; other = other->next_pending)
            if (other->recording.shares_queries && share_a_block(commands, other))
                commands->run.raced = other->run.raced = true;
    }
}

static void reset_queries(const zv_vk_traced *device, const zv_vk_block *block)
{
    uint32_t first = block->first_query, count = block->launches.count;
    device->reset_queries(device->handle, block->timestamps, 2 * first, 2 * count);
    if (block->launches.counted)
        device->reset_queries(device->handle, block->statistics, first, count);
}

/* False if some are still to come. */
static bool read_queries(const zv_vk_traced *device, const zv_vk_block *block)
{
    PFN_vkGetQueryPoolResults read = device->vk.GetQueryPoolResults;
    uint32_t first = block->first_query, count = block->launches.count;
    zv_vk_results *to = block->results;
    return read(device->handle, block->timestamps, 2 * first, 2 * count, sizeof to->ticks,
                to->ticks, sizeof(uint64_t), VK_QUERY_RESULT_64_BIT) == VK_SUCCESS &&
           (!block->launches.counted ||
            read(device->handle, block->statistics, first, count, sizeof to->invocations,
                 to->invocations, sizeof(uint64_t), VK_QUERY_RESULT_64_BIT) == VK_SUCCESS);
}

void zv_vk_start_run(zv_vk_commands *commands, struct zv_vk_run run)
{
    for (const zv_vk_block *block = commands->recording.blocks; block; block = block->next)
        if (zv_vk_host_reads(commands, block))
            reset_queries(commands->device, block);
    commands->run = run;
    commands->run.last_queue = run.queue;
    if (commands->recording.shares_queries)
        mark_races(commands);
    DL_APPEND2(run.queue->pending, commands, prev_pending, next_pending);
}

void zv_vk_cancel_run(zv_vk_commands *commands)
{
    DL_DELETE2(commands->run.queue->pending, commands, prev_pending, next_pending);
    commands->run.queue = NULL;
}

/* A run lies between its submission and now. Where the error of the clock's reading says otherwise,
 * all its launches move together. Returns a pair without a host time if there is no reading. */
static zv_clock_pair clock_for(const zv_vk_commands *commands)
{
    zv_vk_traced *device = commands->device;
    uint64_t now = zv_now_ns();
    if (now - device->clock.host_ns > CLOCK_LIFETIME_NS)
        zv_vk_read_clock(device->handle, device->read_clock, &device->clock);
    zv_clock_pair clock = device->clock;
    clock.mask = zv_tick_mask(device->families[commands->family].timestamp_bits);
    if (!clock.host_ns || commands->run.raced)
        return clock;
    const zv_vk_block *first = commands->recording.blocks, *last = first->prev;
    uint64_t end = zv_clock_host_ns(&clock, last->results->ticks[last->launches.count - 1][1]);
    if (end > now)
        clock.host_ns -= end - now;
    uint64_t start = zv_clock_host_ns(&clock, first->results->ticks[0][0]);
    if (start < commands->run.submit_ns)
        clock.host_ns += commands->run.submit_ns - start;
    return clock;
}

static void write_launch(const zv_vk_commands *commands, const zv_vk_block *block, uint32_t slot,
                         const zv_clock_pair *clock)
{
    zv_vk_traced *device = commands->device;
    const struct zv_vk_run *run = &commands->run;
    const zv_vk_launch *launch = &block->launches.each[slot];
    const uint64_t *ticks = block->results->ticks[slot];
    bool copied = launch->groups_in_results && !run->raced;
    zv_span span = {.site = zv_vk_site_of(device, launch->kernel,
                                          copied ? block->results->groups[slot] : launch->groups),
                    .queue = run->queue->id,
                    .thread = launch->thread,
                    .duration_ns = ZV_UNTIMED,
                    .append_ns = launch->append_ns,
                    .submit_ns = run->submit_ns};
    /* The call was made once, however often the command runs. */
    span.call_ns = block->origin->launches.each[slot].call_ns;
    block->origin->launches.each[slot].call_ns = 0;
    if (!run->raced) {
        span.duration_ns = zv_clock_duration_ns(clock, ticks[0], ticks[1]);
        span.start_ns = clock->host_ns ? zv_clock_host_ns(clock, ticks[0]) : 0;
        if (span.start_ns && span.start_ns < span.submit_ns)
            span.start_ns = span.submit_ns;
    }
    uint64_t number = zv_write_span(device->writer, &span);
    if (block->launches.counted && !run->raced)
        zv_write_counter(device->writer,
                         &(zv_counter_value){device->invocation_counter, span.site, number,
                                             span.start_ns,
                                             (double)block->results->invocations[slot]});
}

/* Whether all of a run's results are in its blocks. The last is asked for first, so that polling a
 * long run stays cheap. */
static bool fetch_results(const zv_vk_commands *commands)
{
    const zv_vk_traced *device = commands->device;
    if (commands->recording.signals &&
        device->vk.GetEventStatus(device->handle, commands->done) != VK_EVENT_SET)
        return false;
    const zv_vk_block *block = commands->recording.blocks;
    do {
        block = block->prev;
        if (zv_vk_host_reads(commands, block) && !read_queries(device, block))
            return false;
    } while (block != commands->recording.blocks);
    return true;
}

static void finish_run(zv_vk_commands *commands)
{
    if (!commands->run.paused) {
        zv_clock_pair clock = clock_for(commands);
        for (const zv_vk_block *block = commands->recording.blocks; block; block = block->next)
            for (uint32_t slot = 0; slot < block->launches.count; slot++)
                write_launch(commands, block, slot, &clock);
    }
    if (commands->recording.signals)
        commands->device->vk.ResetEvent(commands->device->handle, commands->done);
    zv_vk_cancel_run(commands);
}

void zv_vk_settle_run(zv_vk_commands *commands)
{
    if (!commands->run.queue)
        return;
    if (fetch_results(commands)) {
        finish_run(commands);
        return;
    }
    if (!commands->run.paused)
        zv_writer_drop(commands->device->writer, zv_vk_launch_count(commands));
    zv_vk_cancel_run(commands);
}

void zv_vk_collect(zv_vk_traced *device)
{
    for (const zv_vk_queue *queue = device->queues; queue; queue = queue->next)
        while (queue->pending && fetch_results(queue->pending))
            finish_run(queue->pending);
}
