/* Queries and result memory, made a slab at a time and lent out in blocks. */
#include <stdlib.h>

#include "vk/layer/layer.h"
#include "vk/memory.h"

/* Drivers allow as few as 4096 allocations, and nearly all must be left to the program. */
enum { SLAB_BLOCKS = 128, MAX_SLABS = 256 };

typedef struct zv_vk_slab {
    VkQueryPool timestamps, statistics;
    VkBuffer buffer;
    VkDeviceMemory memory;
    zv_vk_results *results;
    zv_vk_block blocks[SLAB_BLOCKS];
    struct zv_vk_slab *next;
} slab;

static bool choose_memory(const zv_vk_traced *device, uint32_t allowed, uint32_t *type)
{
    const VkMemoryPropertyFlags readable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    return zv_vk_choose_memory(&device->memory, allowed, readable,
                               VK_MEMORY_PROPERTY_HOST_CACHED_BIT, type);
}

/* A call that fails may leave anything in its output, so handles are stored only on success. */
static bool create_results(const zv_vk_traced *device, slab *new)
{
    const VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = SLAB_BLOCKS * sizeof(zv_vk_results),
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (device->vk.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    new->buffer = buffer;
    VkMemoryRequirements needs;
    device->vk.GetBufferMemoryRequirements(device->handle, buffer, &needs);
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    VkDeviceMemory memory;
    if (!choose_memory(device, needs.memoryTypeBits, &allocation.memoryTypeIndex) ||
        device->vk.AllocateMemory(device->handle, &allocation, NULL, &memory) != VK_SUCCESS)
        return false;
    new->memory = memory;
    return device->vk.BindBufferMemory(device->handle, buffer, memory, 0) == VK_SUCCESS &&
           device->vk.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0,
                                (void **)&new->results) == VK_SUCCESS;
}

static VkQueryPool create_queries(const zv_vk_traced *device, VkQueryType type, unsigned per_launch)
{
    const VkQueryPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type,
        .queryCount = per_launch * SLAB_BLOCKS * ZV_VK_BLOCK_LAUNCHES,
        .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    VkQueryPool pool;
    bool made = device->vk.CreateQueryPool(device->handle, &info, NULL, &pool) == VK_SUCCESS;
    return made ? pool : VK_NULL_HANDLE;
}

static void free_slab(const zv_vk_traced *device, slab *old)
{
    device->vk.DestroyQueryPool(device->handle, old->timestamps, NULL);
    device->vk.DestroyQueryPool(device->handle, old->statistics, NULL);
    device->vk.DestroyBuffer(device->handle, old->buffer, NULL);
    device->vk.FreeMemory(device->handle, old->memory, NULL);
    free(old);
}

static void add_slab(zv_vk_traced *device)
{
    slab *new;
    unsigned count;
    LL_COUNT(device->slabs, new, count);
    new = count < MAX_SLABS ? calloc(1, sizeof *new) : NULL;
    if (!new)
        return;
    new->timestamps = create_queries(device, VK_QUERY_TYPE_TIMESTAMP, 2);
    if (device->invocation_counter)
        new->statistics = create_queries(device, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1);
    if (!new->timestamps || !create_results(device, new)) {
        free_slab(device, new);
        return;
    }
    LL_PREPEND(device->slabs, new);
    for (uint32_t i = 0; i < SLAB_BLOCKS; i++) {
        zv_vk_block *block = &new->blocks[i];
        block->timestamps = new->timestamps;
        block->statistics = new->statistics;
        block->first_query = i * ZV_VK_BLOCK_LAUNCHES;
        block->buffer = new->buffer;
        block->offset = i * sizeof(zv_vk_results);
        block->results = &new->results[i];
        DL_APPEND(device->free_blocks, block);
    }
}

zv_vk_block *zv_vk_add_block(zv_vk_commands *commands)
{
    zv_vk_traced *device = commands->device;
    if (!device->free_blocks)
        add_slab(device);
    zv_vk_block *block = device->free_blocks;
    if (!block)
        return NULL;
    DL_DELETE(device->free_blocks, block);
    DL_APPEND(commands->recording.blocks, block);
    block->origin = block;
    block->launches.count = 0;
    return block;
}

/* They go first, to be used again while the caches still have them. */
void zv_vk_release_blocks(zv_vk_commands *commands)
{
    DL_CONCAT(commands->recording.blocks, commands->device->free_blocks);
    commands->device->free_blocks = commands->recording.blocks;
    commands->recording.blocks = NULL;
}

uint64_t zv_vk_launch_count(const zv_vk_commands *commands)
{
    uint64_t count = 0;
    for (const zv_vk_block *block = commands->recording.blocks; block; block = block->next)
        count += block->launches.count;
    return count;
}

void zv_vk_free_slabs(zv_vk_traced *device)
{
    slab *each, *next;
    LL_FOREACH_SAFE (device->slabs, each, next)
        free_slab(device, each);
}
