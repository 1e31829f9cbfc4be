/* Creates and destroys devices, with what the layer needs switched on. */
#include <stdlib.h>
#include <unistd.h>

#include "record/guest.h"
#include "vk/layer/layer.h"
#include "vk/layer/request.h"

static pthread_rwlock_t devices_lock = PTHREAD_RWLOCK_INITIALIZER;
static zv_vk_traced *devices;
static zv_writer *writer; /* the devices of a process share one file */

zv_vk_traced *zv_vk_traced_of(const void *handle)
{
    zv_vk_traced *found;
    pthread_rwlock_rdlock(&devices_lock);
    LL_SEARCH_SCALAR2(devices, found, key, zv_vk_dispatch_key(handle), next_device);
    pthread_rwlock_unlock(&devices_lock);
    return found;
}

static zv_writer *process_writer(void)
{
    static pid_t opened_by;
    pthread_rwlock_wrlock(&devices_lock);
    if (opened_by != getpid() && zv_record_enabled())
        writer = zv_record_open(ZV_VULKAN);
    opened_by = getpid();
    pthread_rwlock_unlock(&devices_lock);
    return writer;
}

static void read_subgroups(zv_vk_traced *device, const zv_vk_instance *instance,
                           VkPhysicalDevice physical, bool controlled)
{
    VkPhysicalDeviceSubgroupSizeControlProperties control = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, controlled ? &control : NULL};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
    instance->identify.get_properties2(physical, &all);
    device->subgroup_size = subgroups.subgroupSize;
    device->max_subgroups = control.maxComputeWorkgroupSubgroups;
    device->subgroups_vary = control.minSubgroupSize != control.maxSubgroupSize;
}

static bool read_limits(zv_vk_traced *device, const zv_vk_instance *instance,
                        VkPhysicalDevice physical, const zv_vk_extensions *offered)
{
    VkPhysicalDeviceProperties properties;
    instance->identify.get_properties(physical, &properties);
    device->max_group_size = properties.limits.maxComputeWorkGroupInvocations;
    device->is_gpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ||
                     properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    device->clock.ns_per_tick = properties.limits.timestampPeriod;
    if (properties.apiVersion >= VK_API_VERSION_1_1 &&
        instance->identify.instance_version >= VK_API_VERSION_1_1)
        read_subgroups(device, instance, physical,
                       zv_vk_has_extension(offered, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME));
    instance->get_memory(physical, &device->memory);

    instance->get_families(physical, &device->family_count, NULL);
    VkQueueFamilyProperties *families = calloc(device->family_count, sizeof *families);
    device->families = families ? calloc(device->family_count, sizeof *device->families) : NULL;
    if (device->families) {
        instance->get_families(physical, &device->family_count, families);
        for (uint32_t i = 0; i < device->family_count; i++)
            device->families[i].timestamp_bits = families[i].timestampValidBits;
    }
    free(families);
    return device->families != NULL;
}

/* A KHR name is there only if its extension is on, but a core name can be there and forbidden. */
static PFN_vkVoidFunction find_next(const zv_vk_traced *device, const char *khr_name,
                                    const char *name)
{
    PFN_vkVoidFunction found = device->find_next(device->handle, khr_name);
    return found ? found : device->find_next(device->handle, name);
}

/* What the layer has been granted. */
typedef struct {
    const char *clock_call;
    bool counts, resets_on_host;
} additions;

static void start_tracing(zv_vk_traced *device, const zv_vk_instance *instance,
                          VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                          additions added)
{
#define LOAD(call) device->vk.call = (PFN_vk##call)find_next(device, "vk" #call "KHR", "vk" #call);
    ZV_VK_DEVICE_CALLS(LOAD)
#undef LOAD
    /* These belong to an instance extension, so the loader may offer them only through that. */
#define LOAD(call)                                                                                 \
    device->vk.call = device->vk.call ? device->vk.call                                            \
                                      : (PFN_vk##call)instance->next(instance->handle, "vk" #call)
    LOAD(CmdBeginDebugUtilsLabelEXT);
    LOAD(CmdEndDebugUtilsLabelEXT);
    LOAD(SetDebugUtilsObjectNameEXT);
#undef LOAD
    if (added.resets_on_host)
        device->reset_queries =
            (PFN_vkResetQueryPool)device->find_next(device->handle, "vkResetQueryPoolEXT");
    if (added.clock_call)
        device->read_clock =
            (PFN_vkGetCalibratedTimestampsKHR)device->find_next(device->handle, added.clock_call);
    const VkDeviceGroupDeviceCreateInfo *group =
        zv_vk_find_chained(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    device->is_group = group && group->physicalDeviceCount > 1;

    zv_identity identity;
    zv_vk_identify(&identity, physical, &instance->identify);
    device->writer = process_writer();
    device->id = zv_define_device(device->writer, &identity);
    if (added.counts)
        device->invocation_counter = zv_define_counter(device->writer, device->id, "invocations",
                                                       "count", "pipeline statistics");
    else if (zv_record_counters())
        ZV_NOTE(device->writer, "item", ZV_TEXT("path", "warnings"),
                ZV_TEXT("value", "Vulkan invocations were not counted: pipeline statistics could "
                                 "not be switched on for this device"));

    pthread_mutex_init(&device->lock, NULL);
    device->key = zv_vk_dispatch_key(device->handle);
    pthread_rwlock_wrlock(&devices_lock);
    LL_PREPEND2(devices, device, next_device);
    pthread_rwlock_unlock(&devices_lock);
}

static VkResult create(zv_vk_traced *device, const zv_vk_instance *instance,
                       VkPhysicalDevice physical, zv_vk_request *asked,
                       const zv_vk_extensions *offered, const VkAllocationCallbacks *allocator)
{
    VkPhysicalDeviceFeatures available;
    instance->get_features(physical, &available);
    additions added = {zv_vk_ask_for_clock(asked, offered)};
    added.counts = zv_record_counters() && available.pipelineStatisticsQuery &&
                   zv_vk_ask_for_statistics(asked);
    /* lavapipe waits for the whole device whenever the host reads a query. */
    added.resets_on_host = device->is_gpu && zv_vk_ask_for_host_reset(asked, offered);

    device->adopt =
        zv_vk_loader_part(&asked->info, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData;
    const VkLayerDeviceLink *link = zv_vk_take_device_link(&asked->info);
    device->find_next = link->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice next =
        (PFN_vkCreateDevice)link->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = next(physical, &asked->info, allocator, &device->handle);
    if (result == VK_SUCCESS)
        start_tracing(device, instance, physical, &asked->info, added);
    return result;
}

VkResult VKAPI_CALL zv_vk_create_traced(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const zv_vk_instance *instance = zv_vk_instance_of(physical);
    zv_vk_traced *device = calloc(1, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    zv_vk_extensions offered =
        zv_vk_list_extensions(physical, instance->identify.enumerate_extensions);
    zv_vk_request asked;
    zv_vk_start_request(&asked, info);
    device->handle = *handle; /* the loader has put its own object there */
    VkResult result = read_limits(device, instance, physical, &offered)
                          ? create(device, instance, physical, &asked, &offered, allocator)
                          : VK_ERROR_OUT_OF_HOST_MEMORY;
    free(asked.extensions);
    free(offered.list);
    if (result == VK_SUCCESS) {
        *handle = device->handle;
    } else {
        free(device->families);
        free(device);
    }
    return result;
}

void VKAPI_CALL zv_vk_destroy_traced(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    zv_vk_traced *device = zv_vk_traced_of(handle);
    pthread_rwlock_wrlock(&devices_lock);
    LL_DELETE2(devices, device, next_device);
    bool was_last = !devices;
    pthread_rwlock_unlock(&devices_lock);

    zv_vk_free_pools(device);
    zv_vk_free_slabs(device);
    zv_vk_free_kernels(device);
    zv_vk_queue *queue, *next;
    LL_FOREACH_SAFE (device->queues, queue, next)
        free(queue);
    device->vk.DestroyDevice(handle, allocator);
    pthread_mutex_destroy(&device->lock);
    free(device->families);
    free(device);
    if (was_last)
        zv_writer_end(writer);
}

/* The driver may be gone by now, so what the program never waited for can only be counted. */
static void count_unfinished(void)
{
    if (pthread_rwlock_tryrdlock(&devices_lock) != 0)
        return;
    for (zv_vk_traced *device = devices; device; device = device->next_device) {
        if (pthread_mutex_trylock(&device->lock) != 0)
            continue;
        for (const zv_vk_queue *queue = device->queues; queue; queue = queue->next)
            for (const zv_vk_commands *each = queue->pending; each; each = each->next_pending)
                zv_writer_drop(device->writer, each->run.paused ? 0 : zv_vk_launch_count(each));
        pthread_mutex_unlock(&device->lock);
    }
    pthread_rwlock_unlock(&devices_lock);
}

__attribute__((destructor)) static void end_file(void)
{
    count_unfinished();
    zv_writer_end(writer);
}
