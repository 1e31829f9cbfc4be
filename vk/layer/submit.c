/* Queues, and submissions with the relays that they need put in. */
#include <stdio.h>
#include <stdlib.h>

#include "record/guest.h"
#include "vk/layer/layer.h"

static zv_vk_queue *find_queue(const zv_vk_traced *device, VkQueue handle)
{
    zv_vk_queue *found;
    LL_SEARCH_SCALAR(device->queues, found, handle, handle);
    return found;
}

static void note_queue(zv_vk_traced *device, VkQueue handle, uint32_t family, uint32_t index)
{
    pthread_mutex_lock(&device->lock);
    zv_vk_queue *new = handle && !find_queue(device, handle) ? malloc(sizeof *new) : NULL;
    if (new) {
        char name[48];
        snprintf(name, sizeof name, "queue %u of family %u", index, family);
        *new = (zv_vk_queue){handle, zv_define_queue(device->writer, device->id, name)};
        LL_PREPEND(device->queues, new);
    }
    pthread_mutex_unlock(&device->lock);
}

static void VKAPI_CALL get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    device->vk.GetDeviceQueue(handle, family, index, queue);
    note_queue(device, *queue, family, index);
}

static void VKAPI_CALL get_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    device->vk.GetDeviceQueue2(handle, info, queue);
    note_queue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}

/* One submitting call. The layer's copy of its arguments is carved from one allocation. */
typedef struct {
    zv_vk_traced *device;
    struct zv_vk_run run;
    char *memory, *unused;
    zv_vk_commands **started;
    size_t started_count;
    uint64_t dropped;
} submission;

static void *carve(submission *call, size_t size)
{
    call->unused += size;
    return call->unused - size;
}

/* Takes the lock, unless memory has run out. */
static bool open_submission(submission *call, VkQueue queue, size_t command_count, size_t bytes)
{
    size_t list_bytes = command_count * sizeof(zv_vk_commands *);
    *call = (submission){zv_vk_traced_of(queue), .memory = malloc(list_bytes + bytes + 1)};
    if (!call->memory)
        return false;
    call->unused = call->memory;
    call->started = carve(call, list_bytes);
    call->run.paused = zv_record_paused(zv_now_ns());
    pthread_mutex_lock(&call->device->lock);
    zv_vk_collect(call->device);
    call->run.queue = find_queue(call->device, queue);
    return true;
}

/* Starts the run of a command buffer, and returns the relay that must follow it, if any. */
static VkCommandBuffer start(submission *call, VkCommandBuffer handle, bool may_insert)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle), *holder = commands;
    if (!commands)
        return NULL;
    if (!call->run.queue)
        holder = NULL;
    else if (zv_vk_has_results(commands) && commands->recording.simultaneous)
        holder = may_insert ? zv_vk_relay_for(commands, call->run.queue) : NULL;
    call->dropped += (holder ? holder : commands)->recording.unrecorded;
    if (!zv_vk_has_results(commands))
        return NULL;
    if (!holder) {
        call->dropped += zv_vk_launch_count(commands);
        return NULL;
    }
    zv_vk_settle_run(holder);
    zv_vk_start_run(holder, call->run);
    call->started[call->started_count++] = holder;
    return holder == commands ? NULL : holder->handle;
}

/* The runs are queued before the driver is called, as another thread may wait for them at once. */
static uint64_t hand_over(submission *call)
{
    uint64_t now = zv_now_ns();
    for (size_t i = 0; i < call->started_count; i++)
        call->started[i]->run.submit_ns = now;
    pthread_mutex_unlock(&call->device->lock);
    return now;
}

static VkResult close_submission(submission *call, VkResult result)
{
    if (result != VK_SUCCESS) {
        pthread_mutex_lock(&call->device->lock);
        for (size_t i = 0; i < call->started_count; i++)
            if (call->started[i]->run.queue)
                zv_vk_cancel_run(call->started[i]);
        pthread_mutex_unlock(&call->device->lock);
    } else if (!call->run.paused) {
        zv_writer_drop(call->device->writer, call->dropped);
    }
    free(call->memory);
    return result;
}

static VkSubmitInfo with_relays(submission *call, VkSubmitInfo batch)
{
    /* This structure has an entry for each command buffer, and cannot be replaced. */
    bool may_insert = !zv_vk_find_chained(batch.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    VkCommandBuffer *all = carve(call, 2 * sizeof *all * batch.commandBufferCount);
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch.commandBufferCount; i++) {
        all[count++] = batch.pCommandBuffers[i];
        VkCommandBuffer relay = start(call, batch.pCommandBuffers[i], may_insert);
        if (relay)
            all[count++] = relay;
    }
    batch.commandBufferCount = count;
    batch.pCommandBuffers = all;
    return batch;
}

static VkResult VKAPI_CALL submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                  VkFence fence)
{
    size_t commands = 0;
    for (uint32_t i = 0; i < count; i++)
        commands += batches[i].commandBufferCount;
    submission call;
    if (!open_submission(&call, queue, commands,
                         count * sizeof *batches + 2 * commands * sizeof(VkCommandBuffer)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkSubmitInfo *copies = carve(&call, count * sizeof *copies);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = with_relays(&call, batches[i]);
    uint64_t start_ns = hand_over(&call);
    VkResult result = call.device->vk.QueueSubmit(queue, count, copies, fence);
    zv_vk_note_call(call.device, ZV_VK_QueueSubmit, ZV_CALL_LAUNCH, start_ns);
    return close_submission(&call, result);
}

static VkSubmitInfo2 with_relays2(submission *call, VkSubmitInfo2 batch)
{
    VkCommandBufferSubmitInfo *all = carve(call, 2 * sizeof *all * batch.commandBufferInfoCount);
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch.commandBufferInfoCount; i++) {
        all[count++] = batch.pCommandBufferInfos[i];
        VkCommandBuffer relay = start(call, batch.pCommandBufferInfos[i].commandBuffer, true);
        if (relay)
            all[count++] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                       .commandBuffer = relay};
    }
    batch.commandBufferInfoCount = count;
    batch.pCommandBufferInfos = all;

    /* Whoever has waited for a dispatch must have waited for the copy of its results too. */
    VkSemaphoreSubmitInfo *signals = carve(call, sizeof *signals * batch.signalSemaphoreInfoCount);
    for (uint32_t i = 0; i < batch.signalSemaphoreInfoCount; i++) {
        signals[i] = batch.pSignalSemaphoreInfos[i];
        if (call->run.queue && call->run.queue->pending)
            signals[i].stageMask |= VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    }
    batch.pSignalSemaphoreInfos = signals;
    return batch;
}

static VkResult VKAPI_CALL submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                   VkFence fence)
{
    size_t commands = 0, signals = 0;
    for (uint32_t i = 0; i < count; i++) {
        commands += batches[i].commandBufferInfoCount;
        signals += batches[i].signalSemaphoreInfoCount;
    }
    submission call;
    if (!open_submission(&call, queue, commands,
                         count * sizeof *batches + signals * sizeof(VkSemaphoreSubmitInfo) +
                             2 * commands * sizeof(VkCommandBufferSubmitInfo)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkSubmitInfo2 *copies = carve(&call, count * sizeof *copies);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = with_relays2(&call, batches[i]);
    uint64_t start_ns = hand_over(&call);
    VkResult result = call.device->vk.QueueSubmit2(queue, count, copies, fence);
    zv_vk_note_call(call.device, ZV_VK_QueueSubmit2, ZV_CALL_LAUNCH, start_ns);
    return close_submission(&call, result);
}

const zv_vk_hook zv_vk_submit_hooks[] = {
    ZV_VK_HOOK(GetDeviceQueue, get_queue),
    ZV_VK_HOOK(GetDeviceQueue2, get_queue2),
    ZV_VK_HOOK(QueueSubmit, submit),
    ZV_VK_HOOK(QueueSubmit2, submit2),
    {0},
};
