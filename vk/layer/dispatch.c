/* The commands that the layer adds to the program's. */
#include "vk/layer/layer.h"

/* Both timestamps wait for all earlier work. An earlier stage would let the first be written while
 * the dispatch before still runs, and charge that one's time to this one. */
#define STAMP_STAGE VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT

#define RESULT_OFFSET(block, member) ((block)->offset + offsetof(zv_vk_results, member))

static void barrier(const zv_vk_commands *commands, VkPipelineStageFlags from,
                    VkAccessFlags written, VkPipelineStageFlags to, VkAccessFlags used)
{
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, used};
    commands->device->vk.CmdPipelineBarrier(commands->handle, from, to, 0, 1, &memory, 0, NULL, 0,
                                            NULL);
}

/* The indirect stage is there so that the program's next barrier also covers the layer's reading of
 * indirect arguments. */
static void finish_copies(const zv_vk_commands *commands)
{
    barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
            VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT |
                VK_PIPELINE_STAGE_HOST_BIT,
            VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT);
}

void zv_vk_relay(zv_vk_commands *to, const zv_vk_commands *from)
{
    to->recording.unrecorded += from->recording.unrecorded;
    to->recording.shares_queries |= from->recording.shares_queries;
    for (const zv_vk_block *source = from->recording.blocks; source; source = source->next) {
        zv_vk_block *copy = zv_vk_add_block(to);
        if (!copy) {
            to->recording.unrecorded += source->launches.count;
            continue;
        }
        copy->origin = source->origin;
        copy->launches = source->launches;
        const VkBufferCopy region = {source->offset, copy->offset, sizeof(zv_vk_results)};
        to->device->vk.CmdCopyBuffer(to->handle, source->buffer, copy->buffer, 1, &region);
    }
}

static void copy_queries(const zv_vk_commands *commands, const zv_vk_block *block)
{
    const VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;
    PFN_vkCmdCopyQueryPoolResults copy = commands->device->vk.CmdCopyQueryPoolResults;
    copy(commands->handle, block->timestamps, 2 * block->first_query, 2 * block->launches.count,
         block->buffer, RESULT_OFFSET(block, ticks), sizeof(uint64_t), flags);
    if (block->launches.counted)
        copy(commands->handle, block->statistics, block->first_query, block->launches.count,
             block->buffer, RESULT_OFFSET(block, invocations), sizeof(uint64_t), flags);
}

static bool has_event(zv_vk_commands *commands)
{
    const zv_vk_traced *device = commands->device;
    const VkEventCreateInfo info = {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent event;
    if (!commands->done &&
        device->vk.CreateEvent(device->handle, &info, NULL, &event) == VK_SUCCESS)
        commands->done = event;
    return commands->done;
}

static bool has_copies(const zv_vk_commands *commands)
{
    for (const zv_vk_block *block = commands->recording.blocks; block; block = block->next)
        if (!zv_vk_host_reads(commands, block))
            return true;
    return false;
}

void zv_vk_publish(zv_vk_commands *commands)
{
    struct zv_vk_recording *recording = &commands->recording;
    if (!has_copies(commands))
        return;
    recording->signals = !commands->secondary && !recording->simultaneous;
    if (recording->suspended || (recording->signals && !has_event(commands))) {
        recording->unrecorded += zv_vk_launch_count(commands);
        recording->unreadable = true;
        return;
    }
    for (const zv_vk_block *block = recording->blocks; block; block = block->next)
        if (block->origin == block && !recording->host_reads)
            copy_queries(commands, block);
    finish_copies(commands);
    if (recording->signals)
        commands->device->vk.CmdSetEvent(commands->handle, commands->done,
                                         VK_PIPELINE_STAGE_TRANSFER_BIT);
}

static VkResult VKAPI_CALL end(VkCommandBuffer handle)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    if (commands)
        zv_vk_publish(commands);
    return zv_vk_traced_of(handle)->vk.EndCommandBuffer(handle);
}

/* Each secondary's results are relayed before it can run again. */
static void VKAPI_CALL execute(VkCommandBuffer handle, uint32_t count,
                               const VkCommandBuffer *others)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    uint32_t done = 0;
    for (uint32_t i = 0; commands && i < count; i++) {
        const zv_vk_commands *secondary = zv_vk_commands_of(others[i]);
        if (!secondary)
            continue;
        if (secondary->recording.renders)
            commands->recording.suspended = secondary->recording.suspended;
        commands->recording.renders |= secondary->recording.renders;
        if (!zv_vk_has_results(secondary)) {
            commands->recording.unrecorded += secondary->recording.unrecorded;
            continue;
        }
        device->vk.CmdExecuteCommands(handle, i + 1 - done, others + done);
        done = i + 1;
        pthread_mutex_lock(&device->lock);
        zv_vk_relay(commands, secondary);
        pthread_mutex_unlock(&device->lock);
        finish_copies(commands);
    }
    if (done < count)
        device->vk.CmdExecuteCommands(handle, count - done, others + done);
}

static void VKAPI_CALL begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    if (commands) {
        commands->recording.renders = true;
        commands->recording.suspended = info->flags & VK_RENDERING_SUSPENDING_BIT;
    }
    zv_vk_traced_of(handle)->vk.CmdBeginRendering(handle, info);
}

static void bind(VkCommandBuffer handle, VkObjectType type, uint64_t object)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    if (commands) {
        commands->recording.bound_type = type;
        commands->recording.bound = object;
    }
}

static void VKAPI_CALL bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                                     VkPipeline pipeline)
{
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        bind(handle, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    zv_vk_traced_of(handle)->vk.CmdBindPipeline(handle, point, pipeline);
}

static void VKAPI_CALL bind_shaders(VkCommandBuffer handle, uint32_t count,
                                    const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    for (uint32_t i = 0; shaders && i < count; i++)
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
            bind(handle, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[i]);
    zv_vk_traced_of(handle)->vk.CmdBindShadersEXT(handle, count, stages, shaders);
}

/* One dispatch while it is being recorded. Without a block it passes through untouched. */
typedef struct {
    zv_vk_traced *device;
    zv_vk_commands *commands;
    zv_vk_block *block;
    zv_vk_launch *launch;
    uint32_t slot;
} dispatch;

static zv_vk_block *block_with_room(zv_vk_commands *commands)
{
    const zv_vk_traced *device = commands->device;
    const struct zv_vk_recording *recording = &commands->recording;
    bool may_count = !recording->inherits_statistics && !device->program_counts;
    zv_vk_block *block = recording->blocks ? recording->blocks->prev : NULL;
    if (block && block->origin == block && block->launches.count < ZV_VK_BLOCK_LAUNCHES &&
        (may_count || !block->launches.counted))
        return block;
    block = zv_vk_add_block(commands);
    if (!block)
        return NULL;
    block->launches.counted = may_count && block->statistics;
    if (recording->host_reads)
        return block;
    device->vk.CmdResetQueryPool(commands->handle, block->timestamps, 2 * block->first_query,
                                 2 * ZV_VK_BLOCK_LAUNCHES);
    if (block->launches.counted)
        device->vk.CmdResetQueryPool(commands->handle, block->statistics, block->first_query,
                                     ZV_VK_BLOCK_LAUNCHES);
    return block;
}

static dispatch reserve(VkCommandBuffer handle, VkDispatchIndirectCommand groups)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    dispatch call = {commands ? commands->device : zv_vk_traced_of(handle), commands};
    if (!commands) {
        zv_writer_drop(call.device->writer, 1);
        return call;
    }
    struct zv_vk_recording *recording = &commands->recording;
    pthread_mutex_lock(&call.device->lock);
    zv_vk_kernel *kernel = zv_vk_find_kernel(call.device, recording->bound_type, recording->bound,
                                             zv_vk_label_of(commands));
    bool wanted = !kernel || zv_vk_kernel_wanted(kernel);
    call.block = wanted && kernel && commands->timeable ? block_with_room(commands) : NULL;
    pthread_mutex_unlock(&call.device->lock);
    if (!call.block) {
        recording->unrecorded += wanted;
        return call;
    }
    call.slot = call.block->launches.count++;
    call.launch = &call.block->launches.each[call.slot];
    *call.launch = (zv_vk_launch){kernel, groups, .thread = zv_thread_id()};
    return call;
}

static void copy_arguments(const dispatch *call, VkBuffer buffer, VkDeviceSize offset)
{
    if (!call->block || call->device->hidden_arguments)
        return;
    const VkDeviceSize size = sizeof(VkDispatchIndirectCommand);
    const VkBufferCopy region = {offset, RESULT_OFFSET(call->block, groups) + call->slot * size,
                                 size};
    barrier(call->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
            VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT);
    call->device->vk.CmdCopyBuffer(call->commands->handle, buffer, call->block->buffer, 1, &region);
    finish_copies(call->commands);
    call->launch->groups_in_results = true;
}

static void start_timing(const dispatch *call)
{
    if (!call->block)
        return;
    const zv_vk_next_calls *vk = &call->device->vk;
    uint32_t query = call->block->first_query + call->slot;
    if (call->block->launches.counted)
        vk->CmdBeginQuery(call->commands->handle, call->block->statistics, query, 0);
    vk->CmdWriteTimestamp(call->commands->handle, STAMP_STAGE, call->block->timestamps, 2 * query);
    call->launch->append_ns = zv_now_ns();
}

static void stop_timing(const dispatch *call)
{
    if (!call->block)
        return;
    call->launch->call_ns = zv_now_ns() - call->launch->append_ns;
    const zv_vk_next_calls *vk = &call->device->vk;
    uint32_t query = call->block->first_query + call->slot;
    vk->CmdWriteTimestamp(call->commands->handle, STAMP_STAGE, call->block->timestamps,
                          2 * query + 1);
    if (call->block->launches.counted)
        vk->CmdEndQuery(call->commands->handle, call->block->statistics, query);
}

static void VKAPI_CALL dispatch_direct(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    dispatch call = reserve(handle, (VkDispatchIndirectCommand){x, y, z});
    start_timing(&call);
    call.device->vk.CmdDispatch(handle, x, y, z);
    stop_timing(&call);
}

static void VKAPI_CALL dispatch_base(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                                     uint32_t base_z, uint32_t x, uint32_t y, uint32_t z)
{
    dispatch call = reserve(handle, (VkDispatchIndirectCommand){x, y, z});
    start_timing(&call);
    call.device->vk.CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
    stop_timing(&call);
}

static void VKAPI_CALL dispatch_indirect(VkCommandBuffer handle, VkBuffer buffer,
                                         VkDeviceSize offset)
{
    dispatch call = reserve(handle, (VkDispatchIndirectCommand){0});
    copy_arguments(&call, buffer, offset);
    start_timing(&call);
    call.device->vk.CmdDispatchIndirect(handle, buffer, offset);
    stop_timing(&call);
}

/* Its arguments lie at a bare address, so its group count stays unknown. */
static void VKAPI_CALL dispatch_at_address(VkCommandBuffer handle,
                                           const VkDispatchIndirect2InfoKHR *info)
{
    dispatch call = reserve(handle, (VkDispatchIndirectCommand){0});
    start_timing(&call);
    call.device->vk.CmdDispatchIndirect2KHR(handle, info);
    stop_timing(&call);
}

const zv_vk_hook zv_vk_dispatch_hooks[] = {
    ZV_VK_HOOK(EndCommandBuffer, end),
    ZV_VK_HOOK(CmdExecuteCommands, execute),
    ZV_VK_HOOK(CmdBeginRendering, begin_rendering),
    ZV_VK_HOOK(CmdBindPipeline, bind_pipeline),
    ZV_VK_HOOK(CmdBindShadersEXT, bind_shaders),
    ZV_VK_HOOK(CmdDispatch, dispatch_direct),
    ZV_VK_HOOK(CmdDispatchBase, dispatch_base),
    ZV_VK_HOOK(CmdDispatchIndirect, dispatch_indirect),
    ZV_VK_HOOK(CmdDispatchIndirect2KHR, dispatch_at_address),
    {0},
};
