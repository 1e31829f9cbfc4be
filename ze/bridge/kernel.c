/* Kernels, their properties and their group sizes. */
#include "ze/bridge/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "ze/bridge/module.h"
#include "ze/bridge/ptx.h"
#include "ze/extensions.h"

/* A size_t or cl_ulong property, or 0 if the driver lacks it. */
static uint64_t group_info(const zv_ze_kernel *kernel, cl_kernel_work_group_info name)
{
    cl_ulong value = 0;
    clGetKernelWorkGroupInfo(kernel->kernel, kernel->device->id, name, sizeof value, &value, NULL);
    return value;
}

static size_t subgroup_info(const zv_ze_kernel *kernel, cl_kernel_sub_group_info name,
                            const size_t group_size[3])
{
    size_t value = 0;
    if (zv_ze_device_number(kernel->device, CL_DEVICE_MAX_NUM_SUB_GROUPS))
        clGetKernelSubGroupInfo(kernel->kernel, kernel->device->id, name,
                                group_size ? 3 * sizeof *group_size : 0, group_size, sizeof value,
                                &value, NULL);
    return value;
}

/* NVIDIA's CL_KERNEL_WORK_GROUP_SIZE is 256 for any kernel, but it launches what fits. */
static void read_nvidia_usage(zv_ze_kernel *kernel, const zv_ze_module *module)
{
    zv_ze_ptx_usage usage;
    if (!zv_ze_ptx_usage_of(module->log, kernel->name, &usage))
        return;
    kernel->registers = usage.registers;
    kernel->properties.spillMemSize = usage.spill_bytes;
    kernel->properties.privateMemSize = usage.stack_bytes;
    uint32_t of_device = zv_ze_device_number(kernel->device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    uint32_t limit = zv_ze_ptx_group_limit(
        module->binary, kernel->name, usage.registers,
        zv_ze_device_number(kernel->device, CL_DEVICE_REGISTERS_PER_BLOCK_NV));
    kernel->max_group_size = limit < of_device ? limit : of_device;
}

static void read_properties(zv_ze_kernel *kernel, const zv_ze_module *module)
{
    ze_kernel_properties_t *properties = &kernel->properties;
    size_t required[3] = {0};
    clGetKernelWorkGroupInfo(kernel->kernel, kernel->device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             sizeof required, required, NULL);
    properties->requiredGroupSizeX = required[0];
    properties->requiredGroupSizeY = required[1];
    properties->requiredGroupSizeZ = required[2];
    for (int axis = 0; axis < 3; axis++)
        kernel->group_size[axis] = required[axis] ? required[axis] : 1;
    properties->localMemSize = group_info(kernel, CL_KERNEL_LOCAL_MEM_SIZE);
    properties->privateMemSize = group_info(kernel, CL_KERNEL_PRIVATE_MEM_SIZE);
    properties->spillMemSize = group_info(kernel, CL_KERNEL_SPILL_MEM_SIZE_INTEL);
    kernel->preferred_multiple = group_info(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    kernel->max_group_size = group_info(kernel, CL_KERNEL_WORK_GROUP_SIZE);
    if (kernel->device->vendor == ZV_ZE_VENDOR_NVIDIA)
        read_nvidia_usage(kernel, module);

    const size_t largest[3] = {kernel->max_group_size, 1, 1};
    properties->requiredSubgroupSize =
        subgroup_info(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, NULL);
    properties->maxSubgroupSize = subgroup_info(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                                required[0] ? required : largest);
    if (!properties->maxSubgroupSize)
        properties->maxSubgroupSize = zv_ze_device_warp_size(kernel->device);
    if (properties->maxSubgroupSize)
        properties->maxNumSubgroups = kernel->max_group_size / properties->maxSubgroupSize;
}

static ze_result_t create(ze_module_handle_t module, const ze_kernel_desc_t *desc,
                          ze_kernel_handle_t *created)
{
    cl_int status;
    cl_kernel made = clCreateKernel(module->program, desc->pKernelName, &status);
    ZV_ZE_TRY(zv_ze_from_cl(status, "clCreateKernel"));
    cl_uint count = 0;
    clGetKernelInfo(made, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    size_t name_size = strlen(desc->pKernelName) + 1;
    zv_ze_kernel *kernel = *created =
        zv_ze_new_handle(sizeof *kernel + count * sizeof(zv_ze_parameter) + name_size);
    if (!kernel) {
        clReleaseKernel(made);
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
    kernel->references = 1;
    kernel->device = module->device;
    kernel->kernel = made;
    kernel->name = memcpy(kernel->parameters + count, desc->pKernelName, name_size);
    kernel->properties.numKernelArgs = count;
    pthread_mutex_init(&kernel->lock, NULL);
    /* In this order, as the probes would count as local memory. */
    read_properties(kernel, module);
    zv_ze_kernel_probe_parameters(kernel);
    return ZE_RESULT_SUCCESS;
}

void zv_ze_kernel_release(zv_ze_kernel *kernel)
{
    if (!zv_ze_let_go(&kernel->references))
        return;
    clReleaseKernel(kernel->kernel);
    for (uint32_t i = 0; i < kernel->properties.numKernelArgs; i++) {
        zv_ze_argument_release(kernel->parameters[i].current);
        zv_ze_argument_release(kernel->parameters[i].bound);
    }
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

static ze_result_t destroy(ze_kernel_handle_t kernel)
{
    zv_ze_kernel_release(kernel);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *properties)
{
    ze_kernel_properties_t asked = *properties;
    *properties = kernel->properties;
    properties->stype = asked.stype;
    properties->pNext = asked.pNext;
    ze_kernel_max_group_size_properties_ext_t *maximum =
        zv_ze_chained(asked.pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES);
    if (maximum)
        maximum->maxGroupSize = kernel->max_group_size;
    ze_kernel_preferred_group_size_properties_t *preferred =
        zv_ze_chained(asked.pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
    if (preferred)
        preferred->preferredMultiple = kernel->preferred_multiple;
    zv_ze_kernel_registers *file =
        zv_ze_chained(asked.pNext, ZV_ZE_STRUCTURE_TYPE_KERNEL_REGISTERS);
    if (file && kernel->registers)
        file->registers = kernel->registers;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_name(ze_kernel_handle_t kernel, size_t *size, char *name)
{
    return zv_ze_give_bytes(kernel->name, strlen(kernel->name) + 1, size, name);
}

ze_result_t zv_ze_kernel_set_group_size(zv_ze_kernel *kernel, uint32_t x, uint32_t y, uint32_t z)
{
    const ze_kernel_properties_t *properties = &kernel->properties;
    const size_t size[3] = {x, y, z}, *limit = kernel->device->max_group_size;
    if (!x || !y || !z || x > limit[0] || y > limit[1] || z > limit[2] ||
        size[0] * size[1] * size[2] > kernel->max_group_size)
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
                          "%s cannot run in groups of %ux%ux%u", kernel->name, x, y, z);
    if (properties->requiredGroupSizeX &&
        (x != properties->requiredGroupSizeX || y != properties->requiredGroupSizeY ||
         z != properties->requiredGroupSizeZ))
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
                          "%s requires another group size", kernel->name);
    memcpy(kernel->group_size, size, sizeof size);
    return ZE_RESULT_SUCCESS;
}

/* The largest divisor up to `limit` that is a multiple of `step`, or else the largest of all. */
static uint32_t best_divisor(uint32_t number, uint32_t limit, uint32_t step)
{
    step = step && step <= limit && number % step == 0 ? step : 1;
    uint32_t divisor = limit / step * step;
    while (number % divisor)
        divisor -= step;
    return divisor;
}

static ze_result_t suggest_group_size(ze_kernel_handle_t kernel, uint32_t global_x,
                                      uint32_t global_y, uint32_t global_z, uint32_t *x,
                                      uint32_t *y, uint32_t *z)
{
    /* Enough to fill any subgroup, and small enough to leave many groups to spread. */
    const uint32_t usual = 256;
    const uint32_t global[3] = {global_x, global_y, global_z};
    uint32_t *suggested[3] = {x, y, z};
    uint32_t left = kernel->max_group_size < usual ? kernel->max_group_size : usual;
    for (int axis = 0; axis < 3; axis++) {
        if (!global[axis])
            return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
        if (kernel->properties.requiredGroupSizeX) {
            *suggested[axis] = kernel->group_size[axis];
            continue;
        }
        size_t limit = kernel->device->max_group_size[axis];
        *suggested[axis] = best_divisor(global[axis], limit < left ? limit : left,
                                        axis ? 1 : kernel->properties.maxSubgroupSize);
        left /= *suggested[axis];
    }
    return ZE_RESULT_SUCCESS;
}

/* A GPU gives each compute unit a group. A CPU's threads may take groups one after another. */
uint32_t zv_ze_kernel_cooperative_groups(const zv_ze_kernel *kernel)
{
    return kernel->device->is_cpu
               ? 1
               : zv_ze_device_number(kernel->device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static ze_result_t suggest_cooperative_groups(ze_kernel_handle_t kernel, uint32_t *count)
{
    *count = zv_ze_kernel_cooperative_groups(kernel);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_offset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
    memcpy(kernel->offset, (size_t[]){x, y, z}, sizeof kernel->offset);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_indirect_access(ze_kernel_handle_t kernel,
                                       ze_kernel_indirect_access_flags_t flags)
{
    kernel->indirect_access = flags;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_indirect_access(ze_kernel_handle_t kernel,
                                       ze_kernel_indirect_access_flags_t *flags)
{
    *flags = kernel->indirect_access;
    return ZE_RESULT_SUCCESS;
}

const zv_ze_slot zv_ze_kernel_slots[] = {
    ZV_ZE_SLOT(ze.Kernel, Create, 0, create),
    ZV_ZE_SLOT(ze.Kernel, Destroy, 0, destroy),
    ZV_ZE_SLOT(ze.Kernel, GetProperties, 0, get_properties),
    ZV_ZE_SLOT(ze.Kernel, GetName, 0, get_name),
    ZV_ZE_SLOT(ze.Kernel, SetArgumentValue, 0, zv_ze_kernel_set_argument),
    ZV_ZE_SLOT(ze.Kernel, SetGroupSize, 0, zv_ze_kernel_set_group_size),
    ZV_ZE_SLOT(ze.Kernel, SuggestGroupSize, 0, suggest_group_size),
    ZV_ZE_SLOT(ze.Kernel, SuggestMaxCooperativeGroupCount, 0, suggest_cooperative_groups),
    ZV_ZE_SLOT(ze.Kernel, SetIndirectAccess, 0, set_indirect_access),
    ZV_ZE_SLOT(ze.Kernel, GetIndirectAccess, 0, get_indirect_access),
    ZV_ZE_SLOT(ze.KernelExp, SetGlobalOffsetExp, 1, set_offset),
    {0},
};
