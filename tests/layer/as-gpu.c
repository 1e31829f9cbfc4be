/* A layer that makes lavapipe pass for a GPU, whose queries the host can poll. lavapipe itself
 * waits for the whole device at each poll, which hangs while a semaphore holds work back. */
#include <pthread.h>

#include "vk/layer/chain.h"

#define NEXT(call) ((PFN_vk##call)next_device_call(device, "vk" #call))

static PFN_vkGetInstanceProcAddr next_instance_call;
static PFN_vkGetDeviceProcAddr next_device_call;
static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkQueueSubmit next_submit;
static PFN_vkQueueSubmit2 next_submit2;
static VkInstance instance;

/* That wait uses the queue, so it must not meet a submission. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VkSemaphoreSubmitInfo gate;

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    next_properties(physical, properties);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    pthread_mutex_lock(&lock);
    VkResult result = next_submit(queue, count, batches, fence);
    pthread_mutex_unlock(&lock);
    return result;
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    pthread_mutex_lock(&lock);
    if (batches->waitSemaphoreInfoCount)
        gate = *batches->pWaitSemaphoreInfos;
    VkResult result = next_submit2(queue, count, batches, fence);
    pthread_mutex_unlock(&lock);
    return result;
}

static void destroy_semaphore(VkDevice device, VkSemaphore semaphore,
                              const VkAllocationCallbacks *allocator)
{
    gate = (VkSemaphoreSubmitInfo){0};
    NEXT(DestroySemaphore)(device, semaphore, allocator);
}

static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
    uint64_t value = 0;
    VkResult result = VK_NOT_READY;
    pthread_mutex_lock(&lock);
    if (gate.semaphore)
        NEXT(GetSemaphoreCounterValue)(device, gate.semaphore, &value);
    if (value >= gate.value)
        result = NEXT(GetQueryPoolResults)(device, pool, first, count, size, data, stride, flags);
    pthread_mutex_unlock(&lock);
    return result;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    next_instance_call = zv_vk_take_instance_link(info)->pfnNextGetInstanceProcAddr;
    VkResult result = ((PFN_vkCreateInstance)next_instance_call(NULL, "vkCreateInstance"))(
        info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    instance = *handle;
    next_properties = (PFN_vkGetPhysicalDeviceProperties)next_instance_call(
        instance, "vkGetPhysicalDeviceProperties");
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkLayerDeviceLink *link = zv_vk_take_device_link(info);
    next_device_call = link->pfnNextGetDeviceProcAddr;
    VkResult result = ((PFN_vkCreateDevice)link->pfnNextGetInstanceProcAddr(
        instance, "vkCreateDevice"))(physical, info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    VkDevice device = *handle;
    next_submit = NEXT(QueueSubmit);
    next_submit2 = NEXT(QueueSubmit2) ?: next_submit2;
    return result;
}

static PFN_vkVoidFunction find_device_call(VkDevice device, const char *name)
{
    static const zv_vk_hook hooks[] = {ZV_VK_HOOK(GetDeviceProcAddr, find_device_call),
                                       ZV_VK_HOOK(QueueSubmit, submit),
                                       ZV_VK_HOOK(QueueSubmit2, submit2),
                                       ZV_VK_HOOK(DestroySemaphore, destroy_semaphore),
                                       ZV_VK_HOOK(GetQueryPoolResults, get_results),
                                       {0}};
    PFN_vkVoidFunction next = next_device_call(device, name);
    return next ? zv_vk_find_hook(hooks, name) ?: next : NULL;
}

static PFN_vkVoidFunction find_instance_call(VkInstance handle, const char *name)
{
    static const zv_vk_hook hooks[] = {ZV_VK_HOOK(GetInstanceProcAddr, find_instance_call),
                                       ZV_VK_HOOK(CreateInstance, create_instance),
                                       ZV_VK_HOOK(CreateDevice, create_device),
                                       ZV_VK_HOOK(GetPhysicalDeviceProperties, get_properties),
                                       {0}};
    PFN_vkVoidFunction hook = zv_vk_find_hook(hooks, name);
    return hook || !handle ? hook : next_instance_call(handle, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    *pVersionStruct = (VkNegotiateLayerInterface){pVersionStruct->sType, pVersionStruct->pNext, 2,
                                                  find_instance_call, find_device_call};
    return VK_SUCCESS;
}
