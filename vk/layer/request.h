/* A program's request for a device, with the layer's additions. */
#pragma once

#include "vk/identity.h"
#include "vk/layer/chain.h"

typedef union {
    VkBaseOutStructure base;
    VkLayerDeviceCreateInfo loader;
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceVulkan14Features v14;
    VkPhysicalDeviceHostQueryResetFeatures reset;
} zv_vk_link;

typedef struct {
    VkDeviceCreateInfo info;
    const char **extensions; /* for the caller to free */
    VkPhysicalDeviceFeatures features;
    VkPhysicalDeviceHostQueryResetFeatures reset;
    zv_vk_link copies[16]; /* of the first structures in the chain */
} zv_vk_request;

/* The request points into itself, so it must stay where it is. */
void zv_vk_start_request(zv_vk_request *asked, const VkDeviceCreateInfo *info);

/* The name of the call that reads the clock, or NULL. */
const char *zv_vk_ask_for_clock(zv_vk_request *asked, const zv_vk_extensions *offered);

/* Each is false if that cannot be had. */
bool zv_vk_ask_for_statistics(zv_vk_request *asked);
bool zv_vk_ask_for_host_reset(zv_vk_request *asked, const zv_vk_extensions *offered);
