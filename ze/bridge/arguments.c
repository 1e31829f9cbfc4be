/* Kernel arguments. OpenCL has a call for each kind, and Level Zero has one for all. */
#include <stdlib.h>
#include <string.h>

#include "ze/bridge/kernel.h"
#include "ze/bridge/memory.h"

/* clGetKernelArgInfo works only for source. But a null value of any size suits local memory,
 * one of a buffer's size suits a pointer, and none suits a value. */
void zv_ze_kernel_probe_parameters(zv_ze_kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->properties.numKernelArgs; i++) {
        if (clSetKernelArg(kernel->kernel, i, sizeof(cl_mem), NULL) != CL_SUCCESS)
            kernel->parameters[i].kind = ZV_ZE_VALUE;
        else if (clSetKernelArg(kernel->kernel, i, 2 * sizeof(cl_mem), NULL) == CL_SUCCESS &&
                 clSetKernelArg(kernel->kernel, i, sizeof(cl_mem), &(cl_mem){NULL}) != CL_SUCCESS)
            kernel->parameters[i].kind = ZV_ZE_LOCAL;
        else
            kernel->parameters[i].kind = ZV_ZE_POINTER;
    }
}

void zv_ze_argument_release(zv_ze_argument *argument)
{
    if (!argument || !zv_ze_let_go(&argument->references))
        return;
    if (argument->buffer)
        clReleaseMemObject(argument->buffer);
    if (argument->imported)
        clReleaseMemObject(argument->imported);
    free(argument);
}

static void *pointer_of(const zv_ze_argument *argument)
{
    void *pointer = NULL;
    if (argument->has_value)
        memcpy(&pointer, argument->value, sizeof pointer);
    return pointer;
}

static bool goes_as_address(const zv_ze_parameter *parameter, const zv_ze_argument *argument)
{
    return parameter->kind == ZV_ZE_POINTER && !argument->buffer && pointer_of(argument);
}

static ze_result_t set_in_opencl(zv_ze_kernel *kernel, uint32_t index,
                                 const zv_ze_argument *argument)
{
    zv_ze_parameter *parameter = &kernel->parameters[index];
    parameter->had_address = goes_as_address(parameter, argument);
    if (parameter->had_address)
        return ZV_ZE_CL(clSetKernelArgSVMPointer, kernel->kernel, index, pointer_of(argument));
    if (parameter->kind == ZV_ZE_POINTER)
        return ZV_ZE_CL(clSetKernelArg, kernel->kernel, index, sizeof(cl_mem), &argument->buffer);
    return ZV_ZE_CL(clSetKernelArg, kernel->kernel, index, argument->size,
                    argument->has_value ? argument->value : NULL);
}

/* NVIDIA's driver refuses to launch a kernel that was given a buffer where it once had an
 * address. So a new kernel takes over every argument but that one. */
static ze_result_t renew_without(zv_ze_kernel *kernel, uint32_t index)
{
    cl_program program;
    cl_int status;
    ZV_ZE_TRY(ZV_ZE_CL(clGetKernelInfo, kernel->kernel, CL_KERNEL_PROGRAM, sizeof program, &program,
                       NULL));
    cl_kernel fresh = clCreateKernel(program, kernel->name, &status);
    ZV_ZE_TRY(zv_ze_from_cl(status, "clCreateKernel"));
    clReleaseKernel(kernel->kernel);
    kernel->kernel = fresh;
    for (uint32_t i = 0; i < kernel->properties.numKernelArgs; i++)
        if (i != index && kernel->parameters[i].bound)
            ZV_ZE_TRY(set_in_opencl(kernel, i, kernel->parameters[i].bound));
    return ZE_RESULT_SUCCESS;
}

static void replace(zv_ze_argument **place, zv_ze_argument *argument)
{
    argument->references++;
    zv_ze_argument_release(*place);
    *place = argument;
}

ze_result_t zv_ze_kernel_bind(zv_ze_kernel *kernel, uint32_t index, zv_ze_argument *argument)
{
    zv_ze_parameter *parameter = &kernel->parameters[index];
    if (parameter->bound == argument)
        return ZE_RESULT_SUCCESS;
    if (!kernel->device->is_cpu && parameter->had_address && !goes_as_address(parameter, argument))
        ZV_ZE_TRY(renew_without(kernel, index));
    ZV_ZE_TRY(set_in_opencl(kernel, index, argument));
    replace(&parameter->bound, argument);
    return ZE_RESULT_SUCCESS;
}

/* A pointer into an imported buffer goes to OpenCL as a buffer, where its alignment allows. */
static ze_result_t resolve_pointer(zv_ze_device *device, zv_ze_argument *argument)
{
    zv_ze_allocation in;
    const char *pointer = pointer_of(argument);
    if (!pointer || device->is_cpu)
        return ZE_RESULT_SUCCESS;
    zv_ze_find_allocation(device, pointer, &in);
    if (in.backing == ZV_ZE_PINNED)
        return zv_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                          "kernels on this device cannot use host memory");
    if (in.backing != ZV_ZE_IMPORTED)
        return ZE_RESULT_SUCCESS;
    clRetainMemObject(argument->imported = in.buffer);
    cl_buffer_region region = {pointer - in.base, in.size - (pointer - in.base)};
    if (region.origin)
        argument->buffer =
            clCreateSubBuffer(in.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    else
        clRetainMemObject(argument->buffer = in.buffer);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zv_ze_kernel_set_argument(zv_ze_kernel *kernel, uint32_t index, size_t size,
                                      const void *value)
{
    if (index >= kernel->properties.numKernelArgs)
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, "%s has %u arguments",
                          kernel->name, kernel->properties.numKernelArgs);
    zv_ze_parameter *parameter = &kernel->parameters[index];
    if (parameter->kind == ZV_ZE_POINTER && value && size != sizeof(void *))
        return zv_ze_fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                          "argument %u of %s is a pointer", index, kernel->name);
    /* SYCL passes no value for one that is all zeros, which Intel's driver accepts. */
    bool has_value = value || parameter->kind == ZV_ZE_VALUE;
    zv_ze_argument *argument = malloc(sizeof *argument + (has_value ? size : 0));
    if (!argument)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    *argument = (zv_ze_argument){.references = 1, .size = size, .has_value = has_value};
    if (value)
        memcpy(argument->value, value, size);
    else if (has_value)
        memset(argument->value, 0, size);
    ze_result_t result = parameter->kind == ZV_ZE_POINTER
                             ? resolve_pointer(kernel->device, argument)
                             : ZE_RESULT_SUCCESS;
    pthread_mutex_lock(&kernel->lock);
    if (result == ZE_RESULT_SUCCESS)
        result = zv_ze_kernel_bind(kernel, index, argument);
    if (result == ZE_RESULT_SUCCESS)
        replace(&parameter->current, argument);
    pthread_mutex_unlock(&kernel->lock);
    zv_ze_argument_release(argument);
    return result;
}

/* OpenCL tells the size of a value only by refusing every other. */
static ze_result_t find_value_size(zv_ze_kernel *kernel, uint32_t index)
{
    zv_ze_parameter *parameter = &kernel->parameters[index];
    size_t largest = zv_ze_device_number(kernel->device, CL_DEVICE_MAX_PARAMETER_SIZE);
    void *zeros = calloc(1, largest);
    if (!zeros)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&kernel->lock);
    for (size_t size = 1; size <= largest && !parameter->size; size++)
        if (clSetKernelArg(kernel->kernel, index, size, zeros) == CL_SUCCESS)
            parameter->size = size;
    zv_ze_argument_release(parameter->bound);
    parameter->bound = NULL;
    pthread_mutex_unlock(&kernel->lock);
    free(zeros);
    return parameter->size ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
}

ze_result_t zv_ze_kernel_set_arguments(zv_ze_kernel *kernel, void **values)
{
    if (kernel->properties.numKernelArgs && !values)
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    for (uint32_t i = 0; i < kernel->properties.numKernelArgs; i++) {
        const zv_ze_parameter *parameter = &kernel->parameters[i];
        if (parameter->kind == ZV_ZE_VALUE && !parameter->size)
            ZV_ZE_TRY(find_value_size(kernel, i));
        if (parameter->kind == ZV_ZE_LOCAL) /* given by its size */
            ZV_ZE_TRY(zv_ze_kernel_set_argument(kernel, i, *(const size_t *)values[i], NULL));
        else
            ZV_ZE_TRY(zv_ze_kernel_set_argument(
                kernel, i, parameter->kind == ZV_ZE_VALUE ? parameter->size : sizeof(void *),
                values[i]));
    }
    return ZE_RESULT_SUCCESS;
}
