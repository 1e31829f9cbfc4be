/* The life of command pools and command buffers, and of the relays that serve them. */
#include <stdlib.h>

#include "vk/layer/layer.h"

typedef struct zv_vk_pool {
    VkCommandPool handle;
    uint32_t family;
    bool protected;
    zv_vk_commands *members;
    UT_hash_handle hh;
} pool;

typedef struct zv_vk_label {
    struct zv_vk_label *next;
    char text[];
} label;

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static zv_vk_commands *table;

zv_vk_commands *zv_vk_commands_of(VkCommandBuffer handle)
{
    zv_vk_commands *found;
    pthread_rwlock_rdlock(&table_lock);
    HASH_FIND_PTR(table, &handle, found);
    pthread_rwlock_unlock(&table_lock);
    return found;
}

static void drop_label(zv_vk_commands *commands)
{
    label *innermost = commands->recording.labels;
    commands->recording.labels = innermost->next;
    free(innermost);
}

static void free_relay(zv_vk_commands *relay)
{
    zv_vk_traced *device = relay->device;
    zv_vk_settle_run(relay);
    zv_vk_release_blocks(relay);
    device->vk.FreeCommandBuffers(device->handle, device->families[relay->family].relay_pool, 1,
                                  &relay->handle);
    device->vk.DestroyEvent(device->handle, relay->done, NULL);
    free(relay);
}

/* The program may do this only to a command buffer that has finished, with all its relays. */
static void forget_recording(zv_vk_commands *commands)
{
    if (commands->recording.blocks)
        zv_vk_collect(commands->device);
    zv_vk_settle_run(commands);
    zv_vk_commands *relay, *next;
    DL_FOREACH_SAFE (commands->recording.relays, relay, next)
        free_relay(relay);
    zv_vk_release_blocks(commands);
    while (commands->recording.labels)
        drop_label(commands);
    commands->recording = (struct zv_vk_recording){0};
}

static void forget_commands(zv_vk_commands *commands)
{
    forget_recording(commands);
    if (commands->done)
        commands->device->vk.DestroyEvent(commands->device->handle, commands->done, NULL);
    DL_DELETE(commands->pool->members, commands);
    pthread_rwlock_wrlock(&table_lock);
    HASH_DEL(table, commands);
    pthread_rwlock_unlock(&table_lock);
    free(commands);
}

static void forget_pool(zv_vk_traced *device, pool *old)
{
    zv_vk_commands *each, *next;
    DL_FOREACH_SAFE (old->members, each, next)
        forget_commands(each);
    HASH_DEL(device->pools, old);
    free(old);
}

void zv_vk_free_pools(zv_vk_traced *device)
{
    pool *each, *next;
    HASH_ITER (hh, device->pools, each, next)
        forget_pool(device, each);
    for (uint32_t i = 0; i < device->family_count; i++)
        device->vk.DestroyCommandPool(device->handle, device->families[i].relay_pool, NULL);
}

static VkCommandBuffer begin_relay(zv_vk_traced *device, uint32_t family)
{
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = family};
    VkCommandPool own = device->families[family].relay_pool;
    if (!own && device->vk.CreateCommandPool(device->handle, &pool_info, NULL, &own) != VK_SUCCESS)
        return NULL;
    device->families[family].relay_pool = own;
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = own, .commandBufferCount = 1};
    VkCommandBuffer handle;
    if (device->vk.AllocateCommandBuffers(device->handle, &info, &handle) != VK_SUCCESS)
        return NULL;
    /* Once its event is set it is used again, when it may formally still be pending. */
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    if (device->adopt(device->handle, handle) == VK_SUCCESS &&
        device->vk.BeginCommandBuffer(handle, &begin) == VK_SUCCESS)
        return handle;
    device->vk.FreeCommandBuffers(device->handle, own, 1, &handle);
    return NULL;
}

zv_vk_commands *zv_vk_relay_for(zv_vk_commands *commands, const zv_vk_queue *queue)
{
    zv_vk_traced *device = commands->device;
    zv_vk_commands *relay = commands->recording.relays;
    /* They take turns, so the first one of a queue is the likeliest to be idle. */
    while (relay && relay->run.last_queue != queue)
        relay = relay->next;
    if (relay && !relay->run.queue) {
        DL_DELETE(commands->recording.relays, relay);
        DL_APPEND(commands->recording.relays, relay);
        return relay;
    }
    relay = calloc(1, sizeof *relay);
    VkCommandBuffer handle = relay ? begin_relay(device, commands->family) : NULL;
    if (!handle) {
        free(relay);
        return NULL;
    }
    *relay = (zv_vk_commands){.handle = handle, .device = device, .family = commands->family};
    zv_vk_relay(relay, commands);
    zv_vk_publish(relay);
    if (device->vk.EndCommandBuffer(handle) != VK_SUCCESS || !relay->recording.blocks) {
        free_relay(relay);
        return NULL;
    }
    DL_APPEND(commands->recording.relays, relay);
    return relay;
}

static VkResult VKAPI_CALL create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkCommandPool *made)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    VkResult result = device->vk.CreateCommandPool(handle, info, allocator, made);
    pool *new = result == VK_SUCCESS ? malloc(sizeof *new) : NULL;
    if (!new)
        return result;
    *new =
        (pool){*made, info->queueFamilyIndex, info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    pthread_mutex_lock(&device->lock);
    HASH_ADD_PTR(device->pools, handle, new);
    if (!new->hh.tbl)
        free(new);
    pthread_mutex_unlock(&device->lock);
    return result;
}

static pool *lock_pool(zv_vk_traced *device, VkCommandPool handle)
{
    pool *found;
    pthread_mutex_lock(&device->lock);
    HASH_FIND_PTR(device->pools, &handle, found);
    return found;
}

static VkResult VKAPI_CALL reset_pool(VkDevice handle, VkCommandPool target,
                                      VkCommandPoolResetFlags flags)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    const pool *found = lock_pool(device, target);
    for (zv_vk_commands *each = found ? found->members : NULL; each; each = each->next)
        forget_recording(each);
    pthread_mutex_unlock(&device->lock);
    return device->vk.ResetCommandPool(handle, target, flags);
}

static void VKAPI_CALL destroy_pool(VkDevice handle, VkCommandPool target,
                                    const VkAllocationCallbacks *allocator)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    pool *found = lock_pool(device, target);
    if (found)
        forget_pool(device, found);
    pthread_mutex_unlock(&device->lock);
    device->vk.DestroyCommandPool(handle, target, allocator);
}

static void follow(zv_vk_traced *device, pool *owner, VkCommandBuffer handle, bool secondary)
{
    zv_vk_commands *new = malloc(sizeof *new);
    if (!new)
        return;
    *new = (zv_vk_commands){handle, device, owner, owner->family, secondary};
    /* Protected work allows no queries, and a device group would give several answers to each. */
    new->timeable = device->families[owner->family].timestamp_bits && !owner->protected &&
                    !device->is_group && device->writer;
    pthread_rwlock_wrlock(&table_lock);
    /* Without this, a program with one command buffer at a time would rebuild the table for each.
     */
    static zv_vk_commands keeper = {.handle = (VkCommandBuffer)&keeper};
    if (!table)
        HASH_ADD_PTR(table, handle, &keeper);
    HASH_ADD_PTR(table, handle, new);
    if (new->hh.tbl)
        DL_APPEND(owner->members, new);
    else
        free(new);
    pthread_rwlock_unlock(&table_lock);
}

static VkResult VKAPI_CALL allocate(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                    VkCommandBuffer *made)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    VkResult result = device->vk.AllocateCommandBuffers(handle, info, made);
    pool *owner = lock_pool(device, info->commandPool);
    for (uint32_t i = 0; owner && result == VK_SUCCESS && i < info->commandBufferCount; i++)
        follow(device, owner, made[i], info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    pthread_mutex_unlock(&device->lock);
    return result;
}

static void VKAPI_CALL free_commands(VkDevice handle, VkCommandPool owner, uint32_t count,
                                     const VkCommandBuffer *handles)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = 0; i < count; i++) {
        zv_vk_commands *commands = zv_vk_commands_of(handles[i]);
        if (commands)
            forget_commands(commands);
    }
    pthread_mutex_unlock(&device->lock);
    device->vk.FreeCommandBuffers(handle, owner, count, handles);
}

static zv_vk_commands *start_over(VkCommandBuffer handle)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    if (commands) {
        pthread_mutex_lock(&commands->device->lock);
        forget_recording(commands);
        pthread_mutex_unlock(&commands->device->lock);
    }
    return commands;
}

static VkResult VKAPI_CALL reset(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
    start_over(handle);
    return zv_vk_traced_of(handle)->vk.ResetCommandBuffer(handle, flags);
}

static VkResult VKAPI_CALL begin(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    zv_vk_commands *commands = start_over(handle);
    if (commands) {
        struct zv_vk_recording *recording = &commands->recording;
        recording->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        recording->shares_queries = recording->simultaneous;
        recording->host_reads =
            commands->device->reset_queries && !commands->secondary && !recording->simultaneous;
        recording->inherits_statistics = commands->secondary && info->pInheritanceInfo &&
                                         info->pInheritanceInfo->pipelineStatistics;
    }
    return zv_vk_traced_of(handle)->vk.BeginCommandBuffer(handle, info);
}

static void VKAPI_CALL begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *info)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    size_t size = strlen(info->pLabelName) + 1;
    label *new = commands ? malloc(sizeof *new + size) : NULL;
    if (new) {
        memcpy(new->text, info->pLabelName, size);
        LL_PREPEND(commands->recording.labels, new);
    }
    zv_vk_traced_of(handle)->vk.CmdBeginDebugUtilsLabelEXT(handle, info);
}

/* A label may end in a later command buffer than the one that began it. */
static void VKAPI_CALL end_label(VkCommandBuffer handle)
{
    zv_vk_commands *commands = zv_vk_commands_of(handle);
    if (commands && commands->recording.labels)
        drop_label(commands);
    zv_vk_traced_of(handle)->vk.CmdEndDebugUtilsLabelEXT(handle);
}

const char *zv_vk_label_of(const zv_vk_commands *commands)
{
    const label *innermost = commands->recording.labels;
    return innermost && *innermost->text ? innermost->text : NULL;
}

const zv_vk_hook zv_vk_command_hooks[] = {
    ZV_VK_HOOK(CreateCommandPool, create_pool),
    ZV_VK_HOOK(ResetCommandPool, reset_pool),
    ZV_VK_HOOK(DestroyCommandPool, destroy_pool),
    ZV_VK_HOOK(AllocateCommandBuffers, allocate),
    ZV_VK_HOOK(FreeCommandBuffers, free_commands),
    ZV_VK_HOOK(ResetCommandBuffer, reset),
    ZV_VK_HOOK(BeginCommandBuffer, begin),
    ZV_VK_HOOK(CmdBeginDebugUtilsLabelEXT, begin_label),
    ZV_VK_HOOK(CmdEndDebugUtilsLabelEXT, end_label),
    {0},
};
