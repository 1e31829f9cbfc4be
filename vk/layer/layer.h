/* The Vulkan recorder.
 *
 * Each dispatch stands between two timestamps. Collecting them never has to wait: it happens
 * whenever the program submits or has waited. Where it can, the host resets and reads the queries
 * itself, which costs the device least. Otherwise a command buffer ends by copying them to memory
 * that the host can read and setting an event. One that can run again before they are collected (a
 * secondary one, or one for simultaneous use) has that copy relayed to a fresh place after each
 * run. */
#pragma once

#define HASH_NONFATAL_OOM 1
/* Keys are short, and after a wait the size of the code is what costs. */
#define HASH_FUNCTION HASH_FNV
#include <pthread.h>
#include <stdatomic.h>
#include <uthash.h>
#include <utlist.h>

#include "base/clock.h"
#include "profile/writer.h"
#include "vk/identity.h"
#include "vk/layer/calls.h"
#include "vk/layer/chain.h"

#define ZV_VK_BLOCK_LAUNCHES 32

typedef struct zv_vk_kernel zv_vk_kernel;
typedef struct zv_vk_commands zv_vk_commands;

typedef struct zv_vk_instance {
    void *key;
    VkInstance handle;
    PFN_vkGetInstanceProcAddr next;
    PFN_vkDestroyInstance destroy;
    PFN_vkGetPhysicalDeviceFeatures get_features;
    PFN_vkGetPhysicalDeviceMemoryProperties get_memory;
    PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families;
    zv_vk_identity_calls identify;
    struct zv_vk_instance *next_instance;
} zv_vk_instance;

typedef struct zv_vk_queue {
    VkQueue handle;
    uint32_t id;
    zv_vk_commands *pending; /* whose results are still to come, oldest first */
    struct zv_vk_queue *next;
} zv_vk_queue;

typedef struct {
    uint32_t timestamp_bits;
    VkCommandPool relay_pool;
} zv_vk_family;

typedef struct zv_vk_traced {
    void *key;
    VkDevice handle;
    PFN_vkGetDeviceProcAddr find_next;
    PFN_vkSetDeviceLoaderData adopt;
    PFN_vkGetCalibratedTimestampsKHR read_clock; /* NULL where the driver has none */
    PFN_vkResetQueryPool reset_queries;          /* NULL where the host leaves queries alone */
    zv_vk_next_calls vk;

    zv_writer *writer;
    uint32_t id, invocation_counter; /* the second is 0 unless invocations are counted */
    _Atomic uint32_t call_names[ZV_VK_CALL_COUNT];
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t max_group_size, max_subgroups, subgroup_size;
    bool subgroups_vary, is_group, is_gpu;
    atomic_bool program_counts;   /* it has pipeline statistics of its own, which exclude ours */
    atomic_bool hidden_arguments; /* some buffer of indirect arguments cannot be copied from */

    pthread_mutex_t lock; /* for all that follows */
    uint32_t family_count;
    zv_vk_family *families;
    zv_vk_queue *queues;
    zv_clock_pair clock;
    struct zv_vk_slab *slabs;
    struct zv_vk_block *free_blocks;
    struct zv_vk_pool *pools;
    struct zv_vk_shader *shaders;
    zv_vk_kernel *kernels;
    struct zv_vk_site *sites;

    struct zv_vk_traced *next_device;
} zv_vk_traced;

/* What the device writes for a block. */
typedef struct {
    uint64_t ticks[ZV_VK_BLOCK_LAUNCHES][2];
    uint64_t invocations[ZV_VK_BLOCK_LAUNCHES];
    VkDispatchIndirectCommand groups[ZV_VK_BLOCK_LAUNCHES];
} zv_vk_results;

typedef struct {
    zv_vk_kernel *kernel;
    VkDispatchIndirectCommand groups;
    bool groups_in_results;
    uint32_t thread;
    uint64_t append_ns, call_ns;
} zv_vk_launch;

typedef struct {
    uint32_t count;
    bool counted; /* the results include invocations */
    zv_vk_launch each[ZV_VK_BLOCK_LAUNCHES];
} zv_vk_launches;

/* Queries and memory for some launches of one command buffer. */
typedef struct zv_vk_block {
    VkQueryPool timestamps, statistics;
    uint32_t first_query; /* of the statistics; there are two timestamps for each */
    VkBuffer buffer;
    VkDeviceSize offset;
    zv_vk_results *results;

    struct zv_vk_block *origin; /* where the launches were recorded: itself, unless relayed */
    zv_vk_launches launches;
    struct zv_vk_block *prev, *next;
} zv_vk_block;

/* A command buffer of the program's, or a relay of the layer's. */
struct zv_vk_commands {
    VkCommandBuffer handle;
    zv_vk_traced *device;
    struct zv_vk_pool *pool;
    uint32_t family;
    bool secondary, timeable;
    VkEvent done;

    struct zv_vk_recording {
        bool simultaneous;
        bool host_reads;     /* its own queries, though not those of its secondaries */
        bool signals;        /* it ends by setting `done` */
        bool shares_queries; /* it or one of its secondaries is for simultaneous use */
        bool inherits_statistics;
        bool renders, suspended; /* nothing can be added while a render pass is suspended */
        bool unreadable;         /* its results are never copied */
        VkObjectType bound_type;
        uint64_t bound;
        struct zv_vk_label *labels;
        zv_vk_block *blocks;
        uint64_t unrecorded; /* dispatches that have no place in a block */
        zv_vk_commands *relays;
    } recording;

    struct zv_vk_run {
        zv_vk_queue *queue; /* NULL unless the run is pending */
        const zv_vk_queue *last_queue;
        uint64_t submit_ns;
        bool paused;
        bool raced; /* another queue may have written the same queries */
    } run;

    zv_vk_commands *prev, *next;                 /* in its pool, or among the relays */
    zv_vk_commands *prev_pending, *next_pending; /* in its queue */
    UT_hash_handle hh;
};

/* The device that a device, queue or command buffer belongs to. */
zv_vk_traced *zv_vk_traced_of(const void *handle);
zv_vk_instance *zv_vk_instance_of(const void *handle);

/* `names` with one more, unless it is there. The caller frees it. NULL if memory ran out. */
const char **zv_vk_with_extension(const char *const *names, uint32_t *count, const char *name);

void zv_vk_note_call(zv_vk_traced *device, zv_vk_call call, zv_call_class class, uint64_t start_ns);

/* NULL for one that the layer had no memory to follow. */
zv_vk_commands *zv_vk_commands_of(VkCommandBuffer handle);

const char *zv_vk_label_of(const zv_vk_commands *commands);

static inline bool zv_vk_has_results(const zv_vk_commands *commands)
{
    return commands->recording.blocks && !commands->recording.unreadable;
}

static inline bool zv_vk_host_reads(const zv_vk_commands *commands, const zv_vk_block *block)
{
    return commands->recording.host_reads && block->origin == block;
}

/* Records the end of a command buffer. */
void zv_vk_publish(zv_vk_commands *commands);

/* The rest need the device's lock. */

/* Appends an empty block to the command buffer's. NULL if there is no room. */
zv_vk_block *zv_vk_add_block(zv_vk_commands *commands);
void zv_vk_release_blocks(zv_vk_commands *commands);
/* The launches in blocks. */
uint64_t zv_vk_launch_count(const zv_vk_commands *commands);

/* Records the copy of `from`'s results into new blocks of `to`. */
void zv_vk_relay(zv_vk_commands *to, const zv_vk_commands *from);
/* An idle relay for a command buffer on a queue, new if need be. NULL if there is no room. */
zv_vk_commands *zv_vk_relay_for(zv_vk_commands *commands, const zv_vk_queue *queue);

/* Writes out every run that has ended. */
void zv_vk_collect(zv_vk_traced *device);
void zv_vk_start_run(zv_vk_commands *commands, struct zv_vk_run run);
/* Takes a pending run off its queue, unwritten. */
void zv_vk_cancel_run(zv_vk_commands *commands);
/* Writes out a run that has to be over by now, or else counts it as dropped. */
void zv_vk_settle_run(zv_vk_commands *commands);

/* What a dispatch runs, or NULL if memory ran out. */
zv_vk_kernel *zv_vk_find_kernel(zv_vk_traced *device, VkObjectType type, uint64_t handle,
                                const char *label);
bool zv_vk_kernel_wanted(const zv_vk_kernel *kernel);
uint32_t zv_vk_site_of(zv_vk_traced *device, zv_vk_kernel *kernel,
                       VkDispatchIndirectCommand groups);

void zv_vk_free_pools(zv_vk_traced *device);
void zv_vk_free_slabs(zv_vk_traced *device);
void zv_vk_free_kernels(zv_vk_traced *device);

VkResult VKAPI_CALL zv_vk_create_traced(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkDevice *handle);
void VKAPI_CALL zv_vk_destroy_traced(VkDevice handle, const VkAllocationCallbacks *allocator);

extern const zv_vk_hook zv_vk_command_hooks[], zv_vk_dispatch_hooks[], zv_vk_host_hooks[],
    zv_vk_kernel_hooks[], zv_vk_submit_hooks[];
