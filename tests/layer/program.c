/* A Vulkan program that dispatches in every way the layer must follow, and checks its own results.
 * Usage: program SCENARIO... Each kernel has the name of its case, for record.sh to look for. */
#include <signal.h>
#include <stdio.h>

#include "tests/layer/gpu.h"

#define PRIMARY VK_COMMAND_BUFFER_LEVEL_PRIMARY
#define SECONDARY VK_COMMAND_BUFFER_LEVEL_SECONDARY
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define ARGUMENTS 8 /* the word where indirect arguments lie */

static GBytes *counting;

static void dispatch(const gpu *on, VkCommandBuffer commands, VkPipeline pipeline, uint32_t groups)
{
    gpu_prepare(on, commands, pipeline, (gpu_arguments){0});
    vkCmdDispatch(commands, groups, 1, 1);
}

static VkCommandBuffer recorded(gpu *on, const char *name, VkCommandBufferUsageFlags use,
                                unsigned dispatches)
{
    VkPipeline pipeline = gpu_pipeline(on, counting, 16, name);
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, use);
    for (unsigned i = 0; i < dispatches; i++)
        dispatch(on, commands, pipeline, 2);
    MUST(vkEndCommandBuffer(commands));
    return commands;
}

static void finish(const gpu *on, VkCommandBuffer commands)
{
    MUST(vkEndCommandBuffer(commands));
    gpu_submit_and_wait(on, commands);
}

static void expect_groups(const gpu *on, uint32_t groups)
{
    g_assert_cmpuint(on->words[1], ==, groups);
    on->words[0] = on->words[1] = 0;
}

static VkSemaphore timeline(const gpu *on)
{
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    VkSemaphore semaphore;
    MUST(vkCreateSemaphore(on->device, &info, NULL, &semaphore));
    return semaphore;
}

/* Runs the commands once the semaphore reads `value`, then adds 1 to it. */
static void submit_at(const gpu *on, VkCommandBuffer commands, VkSemaphore semaphore,
                      uint64_t value)
{
    const VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, semaphore,
                                        value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSemaphoreSubmitInfo signal = wait;
    signal.value++;
    signal.stageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
    const VkCommandBufferSubmitInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                           commands};
    const VkSubmitInfo2 batch = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait, 1, &one, 1, &signal};
    MUST(vkQueueSubmit2(on->queue, 1, &batch, VK_NULL_HANDLE));
}

static void wait_for(const gpu *on, VkSemaphore semaphore, uint64_t value)
{
    const VkSemaphoreWaitInfo info = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &semaphore, &value};
    MUST(vkWaitSemaphores(on->device, &info, UINT64_MAX));
}

static void direct(gpu *on)
{
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, 0);
    gpu_prepare(on, commands, gpu_pipeline(on, counting, 32, "direct"), (gpu_arguments){0});
    vkCmdDispatch(commands, 4, 3, 2);
    const VkShaderModuleCreateInfo code = gpu_module_info(counting);
    const VkSpecializationInfo constants = gpu_group_size(&(uint32_t){8});
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        NULL,
                                        VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &code,
                                         0, VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE, "main",
                                         &constants},
                                        on->layout};
    VkPipeline based;
    MUST(vkCreateComputePipelines(on->device, VK_NULL_HANDLE, 1, &info, NULL, &based));
    gpu_name(on, VK_OBJECT_TYPE_PIPELINE, based, "base");
    gpu_prepare(on, commands, based, (gpu_arguments){0});
    vkCmdDispatchBase(commands, 7, 0, 0, 5, 1, 1);
    finish(on, commands);
    vkDestroyPipeline(on->device, based, NULL);
    expect_groups(on, 24 + 5);
}

static void resubmitted(gpu *on)
{
    VkCommandBuffer commands = recorded(on, "resubmitted", 0, 70);
    for (int i = 0; i < 3; i++)
        gpu_submit_and_wait(on, commands);
    MUST(vkResetCommandPool(on->device, on->pool, 0));
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkPipeline pipeline = gpu_pipeline(on, counting, 16, "rerecorded");
    for (int i = 0; i < 4; i++) {
        MUST(vkBeginCommandBuffer(commands, &begin));
        dispatch(on, commands, pipeline, 1);
        finish(on, commands);
    }
    commands = recorded(on, "never submitted", 0, 1);
    vkFreeCommandBuffers(on->device, on->pool, 1, &commands);
    expect_groups(on, 3 * 70 * 2 + 4);
}

/* Each run of these commands dispatches one group more than the run before, starting with 1. */
static VkCommandBuffer growing(gpu *on, const char *name, VkCommandBufferLevel level,
                               VkCommandBufferUsageFlags use)
{
    memcpy(on->words + ARGUMENTS, &(VkDispatchIndirectCommand){0, 1, 1}, 3 * sizeof(uint32_t));
    VkCommandBuffer commands = gpu_begin(on, level, use);
    gpu_prepare(on, commands, gpu_pipeline(on, counting, 16, "grow"),
                (gpu_arguments){ARGUMENTS - 1});
    vkCmdDispatch(commands, 1, 1, 1);
    gpu_prepare(on, commands, gpu_pipeline(on, counting, 16, name), (gpu_arguments){0});
    vkCmdDispatchIndirect(commands, on->buffer, ARGUMENTS * sizeof(uint32_t));
    MUST(vkEndCommandBuffer(commands));
    return commands;
}

static void indirect(gpu *on)
{
    VkCommandBuffer commands = growing(on, "indirect", PRIMARY, 0);
    for (int i = 0; i < 3; i++)
        gpu_submit_and_wait(on, commands);
    expect_groups(on, 6);
}

static void secondary(gpu *on)
{
    VkCommandBuffer inner = growing(on, "secondary", SECONDARY, SIMULTANEOUS);
    VkCommandBuffer empty = gpu_begin(on, SECONDARY, SIMULTANEOUS);
    MUST(vkEndCommandBuffer(empty));
    VkCommandBuffer outer = gpu_begin(on, PRIMARY, 0);
    VkPipeline around = gpu_pipeline(on, counting, 16, "around");
    dispatch(on, outer, around, 1);
    vkCmdExecuteCommands(outer, 5, (VkCommandBuffer[]){empty, inner, inner, inner, empty});
    dispatch(on, outer, around, 1);
    finish(on, outer);
    gpu_submit_and_wait(on, outer);
    expect_groups(on, 21 + 4);
}

/* All is submitted before anything may start, so a layer that waited would hang. */
static void simultaneous(gpu *on)
{
    VkCommandBuffer commands = growing(on, "simultaneous", PRIMARY, SIMULTANEOUS);
    VkSemaphore gate = timeline(on);
    for (uint64_t value = 1; value <= 3; value++)
        submit_at(on, commands, gate, value);
    const VkSubmitInfo twice = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2,
                                (VkCommandBuffer[]){commands, commands}};
    MUST(vkQueueSubmit(on->queue, 2, (VkSubmitInfo[]){twice, twice}, VK_NULL_HANDLE));
    uint64_t value;
    MUST(vkGetSemaphoreCounterValue(on->device, gate, &value));
    const VkSemaphoreSignalInfo open = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1};
    MUST(vkSignalSemaphore(on->device, &open));
    MUST(vkQueueWaitIdle(on->queue));
    gpu_submit_and_wait(on, commands);
    vkDestroySemaphore(on->device, gate, NULL);
    expect_groups(on, 36);
}

/* The second run waits for the host, so polling must not find the results of the first. */
static void gated(gpu *on)
{
    VkCommandBuffer commands = recorded(on, "gated", 0, 40);
    gpu_submit_and_wait(on, commands);
    VkSemaphore gate = timeline(on);
    submit_at(on, commands, gate, 1);
    uint64_t value;
    MUST(vkGetSemaphoreCounterValue(on->device, gate, &value));
    g_usleep(50000);
    const VkSemaphoreSignalInfo open = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1};
    MUST(vkSignalSemaphore(on->device, &open));
    wait_for(on, gate, 2);
    MUST(vkQueueWaitIdle(on->queue));
    vkDestroySemaphore(on->device, gate, NULL);
    expect_groups(on, 2 * 40 * 2);
}

static void label(VkCommandBuffer commands, const char *text)
{
    vkCmdBeginDebugUtilsLabelEXT(
        commands, &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, text});
}

static void names(gpu *on)
{
    g_autoptr(GBytes) debug =
        shader_compile(gpu_counting_source, "a/b/blur.comp", VK_API_VERSION_1_3);
    VkPipeline bare = gpu_pipeline(on, counting, 16, NULL);
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, 0);
    dispatch(on, commands, gpu_pipeline(on, debug, 16, NULL), 1);
    label(commands, "outer label");
    label(commands, "inner label");
    dispatch(on, commands, bare, 1);
    dispatch(on, commands, gpu_pipeline(on, counting, 16, "named in a label"), 1);
    vkCmdEndDebugUtilsLabelEXT(commands);
    dispatch(on, commands, bare, 1);
    vkCmdEndDebugUtilsLabelEXT(commands);
    dispatch(on, commands, bare, 1);
    dispatch(on, commands, gpu_pipeline(on, counting, 64, NULL), 1);

    const VkShaderModuleCreateInfo code = gpu_module_info(counting);
    VkShaderModule module;
    MUST(vkCreateShaderModule(on->device, &code, NULL, &module));
    gpu_name(on, VK_OBJECT_TYPE_SHADER_MODULE, module, "named module");
    dispatch(on, commands, gpu_pipeline_of(on, (VkPipelineShaderStageCreateInfo){.module = module}),
             1);
    vkDestroyShaderModule(on->device, module, NULL);
    finish(on, commands);
    expect_groups(on, 7);
}

static void shader_object(gpu *on)
{
    const VkSpecializationInfo constants = gpu_group_size(&(uint32_t){24});
    const VkShaderCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        g_bytes_get_size(counting),
        g_bytes_get_data(counting, NULL),
        "main",
        1,
        &on->set_layout,
        1,
        &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(gpu_arguments)},
        &constants};
    VkShaderEXT shader;
    MUST(vkCreateShadersEXT(on->device, 1, &info, NULL, &shader));
    gpu_name(on, VK_OBJECT_TYPE_SHADER_EXT, shader, "shader object");
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, 0);
    vkCmdBindShadersEXT(commands, 1, &info.stage, &shader);
    dispatch(on, commands, VK_NULL_HANDLE, 3);
    finish(on, commands);
    vkDestroyShaderEXT(on->device, shader, NULL);
    expect_groups(on, 3);
}

static void matrix(gpu *on)
{
    static const char source[] =
        "#version 450\n"
        "#extension GL_KHR_cooperative_matrix : require\n"
        "#extension GL_KHR_memory_scope_semantics : require\n"
        "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
        "#pragma use_vulkan_memory_model\n"
        "layout(local_size_x = 8) in;\n"
        "layout(constant_id = 0) const int N = 16;\n"
        "layout(binding = 0) buffer Values { float values[]; };\n"
        "#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, N, N, gl_MatrixUse##use>\n"
        "void main() {\n"
        "    coopMatStore(coopMatMulAdd(MATRIX(float16_t, A)(2), MATRIX(float16_t, B)(3),\n"
        "                               MATRIX(float, Accumulator)(1)), values, 64, N, 0);\n"
        "}\n";
    g_autoptr(GBytes) code = shader_compile(source, NULL, VK_API_VERSION_1_3);
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, 0);
    dispatch(on, commands, gpu_pipeline(on, code, 8, "matrix"), 1);
    finish(on, commands);
    g_assert_cmpfloat(((float *)on->words)[64], ==, 2 * 3 * 8 + 1);
}

/* Times a long dispatch, and counts its invocations, with the program's own queries around it. */
static void own_queries(gpu *on)
{
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0,
                                  VK_QUERY_TYPE_TIMESTAMP, 2};
    VkQueryPool times, counts;
    MUST(vkCreateQueryPool(on->device, &info, NULL, &times));
    info.queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS;
    info.pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    MUST(vkCreateQueryPool(on->device, &info, NULL, &counts));
    VkCommandBuffer commands = gpu_begin(on, PRIMARY, 0);
    vkCmdResetQueryPool(commands, times, 0, 2);
    vkCmdResetQueryPool(commands, counts, 0, 1);
    gpu_prepare(on, commands, gpu_pipeline(on, counting, 16, "long"), (gpu_arguments){0, 50000});
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 0);
    vkCmdBeginQuery(commands, counts, 0, 0);
    vkCmdDispatch(commands, 200, 1, 1);
    vkCmdEndQuery(commands, counts, 0);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    finish(on, commands);
    uint64_t ticks[2], invocations;
    const VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;
    MUST(vkGetQueryPoolResults(on->device, times, 0, 2, sizeof ticks, ticks, 8, flags));
    MUST(vkGetQueryPoolResults(on->device, counts, 0, 1, 8, &invocations, 8, flags));
    g_assert_cmpuint(invocations, ==, 200 * 16);
    printf("%" G_GUINT64_FORMAT "\n", ticks[1] - ticks[0]);
    vkDestroyQueryPool(on->device, times, NULL);
    vkDestroyQueryPool(on->device, counts, NULL);
    expect_groups(on, 200);
}

/* Nothing may come between a suspended render pass and the command buffer that resumes it. */
static void suspended(gpu *on)
{
    VkPipeline pipeline = gpu_pipeline(on, counting, 16, "beside a suspended pass");
    VkRenderingInfo pass = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {1, 1}, 1};
    VkCommandBuffer both[] = {gpu_begin(on, PRIMARY, 0), gpu_begin(on, PRIMARY, 0)};
    dispatch(on, both[0], pipeline, 1);
    for (int i = 0; i < 2; i++) {
        pass.flags = i ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT;
        vkCmdBeginRendering(both[i], &pass);
        vkCmdEndRendering(both[i]);
    }
    dispatch(on, both[1], pipeline, 1);
    for (int i = 0; i < 2; i++)
        MUST(vkEndCommandBuffer(both[i]));
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, both};
    MUST(vkQueueSubmit(on->queue, 1, &batch, VK_NULL_HANDLE));
    MUST(vkDeviceWaitIdle(on->device));
    expect_groups(on, 2);
}

static void queues(gpu *on)
{
    VkCommandBuffer commands = recorded(on, "queues", SIMULTANEOUS, 2);
    gpu other = *on;
    other.queue = on->last_queue;
    for (int i = 0; i < 6; i++)
        gpu_submit_and_wait(i % 3 ? on : &other, commands);
}

/* This and `queues` check no result, so that they also run where nothing executes. */
static void plain(gpu *on)
{
    gpu_submit_and_wait(on, recorded(on, "plain", 0, 5));
}

/* Threads take turns at a device's queue, but record and wait at once. */
static void *work(void *shared)
{
    static GMutex turn;
    gpu own = *(gpu *)shared;
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    MUST(vkCreateCommandPool(own.device, &pool, NULL, &own.pool));
    MUST(vkCreateFence(own.device, &fence, NULL, &own.fence));
    for (int i = 0; i < 20; i++) {
        VkCommandBuffer commands = gpu_begin(&own, PRIMARY, i % 2 ? SIMULTANEOUS : 0);
        dispatch(&own, commands, own.pipelines->pdata[0], 1);
        MUST(vkEndCommandBuffer(commands));
        g_mutex_lock(&turn);
        gpu_submit(&own, commands, own.fence);
        g_mutex_unlock(&turn);
        MUST(vkWaitForFences(own.device, 1, &own.fence, VK_TRUE, UINT64_MAX));
        MUST(vkResetFences(own.device, 1, &own.fence));
        vkFreeCommandBuffers(own.device, own.pool, 1, &commands);
    }
    vkDestroyFence(own.device, own.fence, NULL);
    vkDestroyCommandPool(own.device, own.pool, NULL);
    return NULL;
}

static void threads(gpu *unused)
{
    gpu *devices[] = {gpu_open(NULL), gpu_open(NULL)};
    GThread *workers[6];
    for (int i = 0; i < 2; i++)
        gpu_pipeline(devices[i], counting, 16, "threads");
    for (int i = 0; i < 6; i++)
        workers[i] = g_thread_new("worker", work, devices[i % 2]);
    for (int i = 0; i < 6; i++)
        g_thread_join(workers[i]);
    for (int i = 0; i < 2; i++) {
        expect_groups(devices[i], 60);
        gpu_close(devices[i]);
    }
}

/* Waits for seven dispatches in one of several ways, and dies at once. */
static void killed(gpu *on, const char *way)
{
    VkCommandBuffer commands = recorded(on, "awaited", 0, 7);
    VkSemaphore semaphore = timeline(on);
    uint64_t value = 0;
    if (g_str_has_prefix(way, "semaphore"))
        submit_at(on, commands, semaphore, 0);
    else
        gpu_submit(on, commands, on->fence);
    if (g_str_equal(way, "semaphore"))
        wait_for(on, semaphore, 1);
    else if (g_str_equal(way, "fence"))
        MUST(vkWaitForFences(on->device, 1, &on->fence, VK_TRUE, UINT64_MAX));
    else if (g_str_equal(way, "queue"))
        MUST(vkQueueWaitIdle(on->queue));
    else if (g_str_equal(way, "device"))
        MUST(vkDeviceWaitIdle(on->device));
    while (g_str_equal(way, "fence-status") && vkGetFenceStatus(on->device, on->fence))
        g_usleep(1000);
    while (g_str_equal(way, "semaphore-value") && !value)
        MUST(vkGetSemaphoreCounterValue(on->device, semaphore, &value));
    raise(SIGKILL);
}

/* The features are constant, as a program's may be, so a layer that wrote to them would crash. */
static gpu *open_with_everything(bool statistics)
{
    static const VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, NULL, VK_TRUE};
    static const VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, (void *)&objects,
        VK_TRUE};
    static const VkPhysicalDeviceMaintenance5Features inline_modules = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES, (void *)&matrices, VK_TRUE};
    static const VkPhysicalDeviceVulkan13Features v13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, (void *)&inline_modules,
        .synchronization2 = VK_TRUE, .dynamicRendering = VK_TRUE, .maintenance4 = VK_TRUE};
    static const VkPhysicalDeviceVulkan12Features v12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        (void *)&v13,
        .shaderFloat16 = VK_TRUE,
        .timelineSemaphore = VK_TRUE,
        .vulkanMemoryModel = VK_TRUE,
        .vulkanMemoryModelDeviceScope = VK_TRUE};
    static const VkPhysicalDeviceFeatures2 cores[] = {
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, (void *)&v12},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
         (void *)&v12,
         {.pipelineStatisticsQuery = 1}}};
    static const char *const extensions[] = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME,
                                             VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
                                             VK_KHR_MAINTENANCE_5_EXTENSION_NAME};
    return gpu_open(&(VkDeviceCreateInfo){.pNext = &cores[statistics],
                                          .enabledExtensionCount = G_N_ELEMENTS(extensions),
                                          extensions});
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(gpu *on);
    } scenarios[] = {{"direct", direct},       {"resubmitted", resubmitted},
                     {"secondary", secondary}, {"simultaneous", simultaneous},
                     {"names", names},         {"shader-object", shader_object},
                     {"matrix", matrix},       {"own-queries", own_queries},
                     {"suspended", suspended}, {"threads", threads},
                     {"queues", queues},       {"plain", plain},
                     {"gated", gated},         {"indirect", indirect}};
    const char *const *asked = (const char *const *)argv;
    uint32_t version = g_strv_contains(asked, "1.0") ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3;
    gpu_start(version);
    counting = shader_compile(gpu_counting_source, NULL, VK_API_VERSION_1_0);
    gpu *on = version == VK_API_VERSION_1_0
                  ? gpu_open(NULL)
                  : open_with_everything(g_strv_contains(asked, "own-queries"));
    for (int i = 1; i < argc; i++) {
        if (g_str_has_prefix(argv[i], "killed-after-"))
            killed(on, argv[i] + strlen("killed-after-"));
        for (size_t each = 0; each < G_N_ELEMENTS(scenarios); each++)
            if (g_str_equal(argv[i], scenarios[each].name))
                scenarios[each].run(on);
    }
    gpu_close(on);
    g_bytes_unref(counting);
    gpu_stop();
    return 0;
}
