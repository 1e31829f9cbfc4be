#include "vk/layer/request.h"

#include <stdlib.h>

#include "vk/layer/layer.h"

#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

static size_t size_of(VkStructureType type)
{
    switch (type) {
    case VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO:
        return sizeof(VkLayerDeviceCreateInfo);
    case FEATURES(FEATURES_2):
        return sizeof(VkPhysicalDeviceFeatures2);
    case FEATURES(VULKAN_1_1_FEATURES):
        return sizeof(VkPhysicalDeviceVulkan11Features);
    case FEATURES(VULKAN_1_2_FEATURES):
        return sizeof(VkPhysicalDeviceVulkan12Features);
    case FEATURES(VULKAN_1_3_FEATURES):
        return sizeof(VkPhysicalDeviceVulkan13Features);
    case FEATURES(VULKAN_1_4_FEATURES):
        return sizeof(VkPhysicalDeviceVulkan14Features);
    case FEATURES(HOST_QUERY_RESET_FEATURES):
        return sizeof(VkPhysicalDeviceHostQueryResetFeatures);
    default:
        return 0;
    }
}

/* The program's structures may be read-only, so only those before the first of unknown size can be
 * changed, as copies. */
void zv_vk_start_request(zv_vk_request *asked, const VkDeviceCreateInfo *info)
{
    *asked = (zv_vk_request){.info = *info};
    const size_t room = sizeof asked->copies / sizeof *asked->copies;
    const VkBaseInStructure *each = info->pNext;
    for (size_t i = 0; i < room && each && size_of(each->sType); i++, each = each->pNext) {
        void *copy = memcpy(&asked->copies[i], each, size_of(each->sType));
        if (i)
            asked->copies[i - 1].base.pNext = copy;
        else
            asked->info.pNext = copy;
    }
}

static bool switch_on(zv_vk_request *asked, const VkBool32 *feature)
{
    uintptr_t offset = (uintptr_t)feature - (uintptr_t)asked->copies;
    if (offset < sizeof asked->copies)
        *(VkBool32 *)((char *)asked->copies + offset) = VK_TRUE;
    return *feature;
}

static bool add_extension(zv_vk_request *asked, const zv_vk_extensions *offered, const char *name)
{
    VkDeviceCreateInfo *info = &asked->info;
    const char **more = zv_vk_has_extension(offered, name)
                            ? zv_vk_with_extension(info->ppEnabledExtensionNames,
                                                   &info->enabledExtensionCount, name)
                            : NULL;
    if (!more)
        return false;
    free(asked->extensions);
    info->ppEnabledExtensionNames = asked->extensions = more;
    return true;
}

const char *zv_vk_ask_for_clock(zv_vk_request *asked, const zv_vk_extensions *offered)
{
    if (add_extension(asked, offered, VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME))
        return "vkGetCalibratedTimestampsKHR";
    if (add_extension(asked, offered, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME))
        return "vkGetCalibratedTimestampsEXT";
    return NULL;
}

bool zv_vk_ask_for_statistics(zv_vk_request *asked)
{
    const VkPhysicalDeviceFeatures2 *chained =
        zv_vk_find_chained(asked->info.pNext, FEATURES(FEATURES_2));
    if (chained)
        return switch_on(asked, &chained->features.pipelineStatisticsQuery);
    if (asked->info.pEnabledFeatures)
        asked->features = *asked->info.pEnabledFeatures;
    asked->features.pipelineStatisticsQuery = VK_TRUE;
    asked->info.pEnabledFeatures = &asked->features;
    return true;
}

/* Vulkan allows only one of the two structures that have this feature. */
bool zv_vk_ask_for_host_reset(zv_vk_request *asked, const zv_vk_extensions *offered)
{
    const void *chain = asked->info.pNext;
    const VkPhysicalDeviceVulkan12Features *core =
        zv_vk_find_chained(chain, FEATURES(VULKAN_1_2_FEATURES));
    const VkPhysicalDeviceHostQueryResetFeatures *own =
        zv_vk_find_chained(chain, FEATURES(HOST_QUERY_RESET_FEATURES));
    if (!add_extension(asked, offered, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
        return false;
    if (core || own)
        return switch_on(asked, core ? &core->hostQueryReset : &own->hostQueryReset);
    asked->reset = (VkPhysicalDeviceHostQueryResetFeatures){FEATURES(HOST_QUERY_RESET_FEATURES),
                                                            (void *)chain, VK_TRUE};
    asked->info.pNext = &asked->reset;
    return true;
}
