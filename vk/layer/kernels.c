/* What dispatches run: shader modules, pipelines and shader objects, and the names they go by. */
#include <stdio.h>
#include <stdlib.h>

#include "device/spirv.h"
#include "record/guest.h"
#include "vk/layer/layer.h"

#define MAX_NAME 4096

/* What a site takes from the shader. Zeroed before use, as it is part of a key. */
typedef struct {
    uint32_t group_size[3], matrix_shape[3];
    uint32_t subgroup_size, max_group_size;
    uint64_t local_memory;
} traits;

/* Kernels stay until the device goes, as results can outlive their pipeline. */
struct zv_vk_kernel {
    UT_hash_handle hh;
    VkDispatchIndirectCommand last_groups;
    uint32_t last_site; /* for those groups, or 0 */
    bool wanted;
    traits traits; /* the key runs from here to the end of the name */
    char name[];
};

typedef struct {
    uint64_t type, handle;
} shader_key;

typedef struct zv_vk_shader {
    shader_key key;
    char *given_name; /* through VK_EXT_debug_utils */
    void *code;       /* a module's */
    size_t size;
    traits traits; /* of the other two */
    char *own_name;
    zv_vk_kernel *unlabelled;
    UT_hash_handle hh;
} shader;

typedef struct zv_vk_site {
    struct {
        const zv_vk_kernel *kernel;
        VkDispatchIndirectCommand groups;
    } key;
    uint32_t id;
    UT_hash_handle hh;
} site;

static shader *find_shader(const zv_vk_traced *device, VkObjectType type, uint64_t handle)
{
    const shader_key key = {type, handle};
    shader *found;
    HASH_FIND(hh, device->shaders, &key, sizeof key, found);
    return found;
}

static void free_shader(shader *old)
{
    free(old->given_name);
    free(old->own_name);
    free(old->code);
    free(old);
}

static void forget_shader(zv_vk_traced *device, VkObjectType type, uint64_t handle)
{
    pthread_mutex_lock(&device->lock);
    shader *old = find_shader(device, type, handle);
    if (old) {
        HASH_DEL(device->shaders, old);
        free_shader(old);
    }
    pthread_mutex_unlock(&device->lock);
}

static void add_shader(zv_vk_traced *device, VkObjectType type, uint64_t handle, shader *new)
{
    forget_shader(device, type, handle);
    new->key = (shader_key){type, handle};
    pthread_mutex_lock(&device->lock);
    HASH_ADD(hh, device->shaders, key, sizeof new->key, new);
    if (!new->hh.tbl)
        free_shader(new);
    pthread_mutex_unlock(&device->lock);
}

static zv_vk_kernel *intern(zv_vk_traced *device, const traits *known, const char *name)
{
    size_t length = strnlen(name, MAX_NAME), key_size = sizeof *known + length;
    zv_vk_kernel *new = calloc(1, sizeof *new + length + 1), *found;
    if (!new)
        return NULL;
    new->traits = *known;
    memcpy(new->name, name, length);
    HASH_FIND(hh, device->kernels, &new->traits, key_size, found);
    if (!found) {
        new->wanted = zv_record_wants(new->name);
        HASH_ADD_KEYPTR(hh, device->kernels, &new->traits, key_size, new);
        if (new->hh.tbl)
            return new;
    }
    free(new);
    return found;
}

zv_vk_kernel *zv_vk_find_kernel(zv_vk_traced *device, VkObjectType type, uint64_t handle,
                                const char *label)
{
    shader unknown = {0}, *bound = find_shader(device, type, handle);
    bound = bound ? bound : &unknown;
    if (label && !bound->given_name)
        return intern(device, &bound->traits, label);
    const char *name = bound->given_name ? bound->given_name : bound->own_name;
    if (!bound->unlabelled)
        bound->unlabelled = intern(device, &bound->traits, name ? name : "unknown");
    return bound->unlabelled;
}

bool zv_vk_kernel_wanted(const zv_vk_kernel *kernel)
{
    return kernel->wanted;
}

static uint32_t find_site(zv_vk_traced *device, const zv_vk_kernel *kernel,
                          VkDispatchIndirectCommand groups)
{
    site wanted, *found;
    memset(&wanted.key, 0, sizeof wanted.key);
    wanted.key.kernel = kernel;
    wanted.key.groups = groups;
    HASH_FIND(hh, device->sites, &wanted.key, sizeof wanted.key, found);
    if (found)
        return found->id;

    const traits *known = &kernel->traits;
    zv_site described = {ZV_KERNEL,
                         ZV_VULKAN,
                         device->id,
                         kernel->name,
                         .group_count = {groups.x, groups.y, groups.z},
                         .max_group_size = known->max_group_size,
                         .device_max_group_size = device->max_group_size,
                         .subgroup_size = known->subgroup_size,
                         .local_memory = known->local_memory};
    memcpy(described.group_size, known->group_size, sizeof described.group_size);
    memcpy(described.matrix_shape, known->matrix_shape, sizeof described.matrix_shape);
    wanted.id = zv_define_site(device->writer, &described);
    site *new = wanted.id ? malloc(sizeof *new) : NULL;
    if (new) {
        memcpy(new, &wanted, sizeof *new);
        HASH_ADD(hh, device->sites, key, sizeof new->key, new);
        if (!new->hh.tbl)
            free(new);
    }
    return wanted.id;
}

uint32_t zv_vk_site_of(zv_vk_traced *device, zv_vk_kernel *kernel, VkDispatchIndirectCommand groups)
{
    if (!kernel->last_site || memcmp(&kernel->last_groups, &groups, sizeof groups) != 0) {
        kernel->last_site = find_site(device, kernel, groups);
        kernel->last_groups = groups;
    }
    return kernel->last_site;
}

void zv_vk_free_kernels(zv_vk_traced *device)
{
    shader *each_shader, *next_shader;
    HASH_ITER (hh, device->shaders, each_shader, next_shader) {
        HASH_DEL(device->shaders, each_shader);
        free_shader(each_shader);
    }
    site *each_site, *next_site;
    HASH_ITER (hh, device->sites, each_site, next_site) {
        HASH_DEL(device->sites, each_site);
        free(each_site);
    }
    zv_vk_kernel *each_kernel, *next_kernel;
    HASH_ITER (hh, device->kernels, each_kernel, next_kernel) {
        HASH_DEL(device->kernels, each_kernel);
        free(each_kernel);
    }
}

/* A compute stage, as a pipeline or a shader object describes it. */
typedef struct {
    const void *code; /* NULL for a binary or a module's identifier */
    size_t size;
    const char *entry, *given_name;
    const VkSpecializationInfo *constants;
    const void *chain;
    bool may_vary; /* in subgroup size */
} stage;

static bool scan(zv_spirv *module, const stage *source)
{
    const VkSpecializationInfo *given = source->constants;
    uint32_t count = given ? given->mapEntryCount : 0;
    zv_constant *overrides = calloc(count + 1, sizeof *overrides);
    for (uint32_t i = 0; overrides && i < count; i++) {
        const VkSpecializationMapEntry *entry = &given->pMapEntries[i];
        overrides[i].id = entry->constantID;
        if (entry->size <= sizeof overrides[i].bits)
            memcpy(&overrides[i].bits, (const char *)given->pData + entry->offset, entry->size);
    }
    bool scanned =
        overrides && source->code &&
        !zv_spirv_scan(module, source->code, source->size, source->entry, overrides, count);
    free(overrides);
    return scanned;
}

/* The same from run to run, and different for each specialization. */
static unsigned fingerprint(const stage *source, const zv_spirv *module)
{
    unsigned hash;
    HASH_VALUE(source->code, source->size, hash);
    for (size_t i = 0; i < module->constant_count; i++) {
        const uint64_t step[] = {hash, module->constants[i].id, module->constants[i].bits};
        HASH_VALUE(step, sizeof step, hash);
    }
    return hash;
}

static char *own_name(const stage *source, const zv_spirv *module)
{
    const char *path = module->source_name ? module->source_name : "";
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char name[MAX_NAME];
    if (!*file)
        snprintf(name, sizeof name, "%s#%08x", source->entry, fingerprint(source, module));
    else if (strcmp(source->entry, "main") == 0)
        snprintf(name, sizeof name, "%s", file);
    else
        snprintf(name, sizeof name, "%s:%s", file, source->entry);
    return strdup(name);
}

static void set_subgroups(traits *known, const zv_vk_traced *device, const stage *source,
                          const zv_spirv *module)
{
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required = zv_vk_find_chained(
        source->chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    known->max_group_size = device->max_group_size;
    if (required) {
        known->subgroup_size = required->requiredSubgroupSize;
        uint64_t limit = (uint64_t)known->subgroup_size * device->max_subgroups;
        if (limit && limit < known->max_group_size)
            known->max_group_size = (uint32_t)limit;
    } else if (!device->subgroups_vary ||
               (!source->may_vary && module->version && module->version < 0x10600)) {
        known->subgroup_size = device->subgroup_size;
    }
}

static void add_stage(zv_vk_traced *device, VkObjectType type, uint64_t handle, const stage *source)
{
    shader *new = calloc(1, sizeof *new);
    if (!new)
        return;
    zv_spirv module = {0};
    if (scan(&module, source)) {
        memcpy(new->traits.group_size, module.local_size, sizeof module.local_size);
        memcpy(new->traits.matrix_shape, module.product.shape, sizeof module.product.shape);
        new->traits.local_memory = module.shared_size;
        new->own_name = own_name(source, &module);
    } else if (source->entry) {
        new->own_name = strdup(source->entry);
    }
    set_subgroups(&new->traits, device, source, &module);
    zv_spirv_clear(&module);
    const VkDebugUtilsObjectNameInfoEXT *named =
        zv_vk_find_chained(source->chain, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const char *given = named ? named->pObjectName : source->given_name;
    new->given_name = given &&*given ? strdup(given) : NULL;
    add_shader(device, type, handle, new);
}

static VkResult VKAPI_CALL create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                         const VkAllocationCallbacks *allocator,
                                         VkShaderModule *made)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    uint64_t start_ns = zv_now_ns();
    VkResult result = device->vk.CreateShaderModule(handle, info, allocator, made);
    zv_vk_note_call(device, ZV_VK_CreateShaderModule, ZV_CALL_COMPILE, start_ns);
    shader *new = result == VK_SUCCESS ? calloc(1, sizeof *new) : NULL;
    if (new) {
        new->size = info->codeSize;
        new->code = malloc(new->size);
        if (new->code)
            memcpy(new->code, info->pCode, new->size);
        add_shader(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)*made, new);
    }
    return result;
}

static void add_pipeline(zv_vk_traced *device, VkPipeline pipeline,
                         const VkPipelineShaderStageCreateInfo *info)
{
    stage source = {.entry = info->pName,
                    .constants = info->pSpecializationInfo,
                    .chain = info->pNext,
                    .may_vary = info->flags &
                                VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT};
    pthread_mutex_lock(&device->lock);
    const shader *module =
        find_shader(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info->module);
    char *module_name = module && module->given_name ? strdup(module->given_name) : NULL;
    pthread_mutex_unlock(&device->lock);
    const VkShaderModuleCreateInfo *chained =
        zv_vk_find_chained(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (module || chained) {
        source.code = module ? module->code : chained->pCode;
        source.size = module ? module->size : chained->codeSize;
    }
    source.given_name = module_name;
    add_stage(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, &source);
    free(module_name);
}

/* Some may have been made though the call failed; the others are null. */
static VkResult VKAPI_CALL create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                            const VkComputePipelineCreateInfo *infos,
                                            const VkAllocationCallbacks *allocator,
                                            VkPipeline *made)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    uint64_t start_ns = zv_now_ns();
    VkResult result =
        device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, made);
    zv_vk_note_call(device, ZV_VK_CreateComputePipelines, ZV_CALL_COMPILE, start_ns);
    for (uint32_t i = 0; i < count; i++)
        if (made[i])
            add_pipeline(device, made[i], &infos[i].stage);
    return result;
}

static VkResult VKAPI_CALL create_shaders(VkDevice handle, uint32_t count,
                                          const VkShaderCreateInfoEXT *infos,
                                          const VkAllocationCallbacks *allocator, VkShaderEXT *made)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    uint64_t start_ns = zv_now_ns();
    VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, made);
    zv_vk_note_call(device, ZV_VK_CreateShadersEXT, ZV_CALL_COMPILE, start_ns);
    for (uint32_t i = 0; i < count; i++) {
        const VkShaderCreateInfoEXT *info = &infos[i];
        bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
        if (made[i] && info->stage == VK_SHADER_STAGE_COMPUTE_BIT)
            add_stage(device, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)made[i],
                      &(stage){is_spirv ? info->pCode : NULL, info->codeSize, info->pName, NULL,
                               info->pSpecializationInfo, info->pNext,
                               info->flags & VK_SHADER_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT_EXT});
    }
    return result;
}

#define DESTROYER(function, call, Handle, type)                                                    \
    static void VKAPI_CALL function(VkDevice handle, Handle object,                                \
                                    const VkAllocationCallbacks *allocator)                        \
    {                                                                                              \
        zv_vk_traced *device = zv_vk_traced_of(handle);                                            \
        forget_shader(device, type, (uint64_t)object);                                             \
        device->vk.call(handle, object, allocator);                                                \
    }
DESTROYER(destroy_module, DestroyShaderModule, VkShaderModule, VK_OBJECT_TYPE_SHADER_MODULE)
DESTROYER(destroy_pipeline, DestroyPipeline, VkPipeline, VK_OBJECT_TYPE_PIPELINE)
DESTROYER(destroy_shader, DestroyShaderEXT, VkShaderEXT, VK_OBJECT_TYPE_SHADER_EXT)

static VkResult VKAPI_CALL set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
    zv_vk_traced *device = zv_vk_traced_of(handle);
    pthread_mutex_lock(&device->lock);
    shader *named = find_shader(device, info->objectType, info->objectHandle);
    if (named) {
        free(named->given_name);
        const char *name = info->pObjectName;
        named->given_name = name && *name ? strdup(name) : NULL;
        named->unlabelled = NULL;
    }
    pthread_mutex_unlock(&device->lock);
    return device->vk.SetDebugUtilsObjectNameEXT(handle, info);
}

const zv_vk_hook zv_vk_kernel_hooks[] = {
    ZV_VK_HOOK(CreateShaderModule, create_module),
    ZV_VK_HOOK(DestroyShaderModule, destroy_module),
    ZV_VK_HOOK(CreateComputePipelines, create_pipelines),
    ZV_VK_HOOK(DestroyPipeline, destroy_pipeline),
    ZV_VK_HOOK(CreateShadersEXT, create_shaders),
    ZV_VK_HOOK(DestroyShaderEXT, destroy_shader),
    ZV_VK_HOOK(SetDebugUtilsObjectNameEXT, set_name),
    {0},
};
