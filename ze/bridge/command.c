#include "ze/bridge/command.h"

#include <stdlib.h>
#include <string.h>

const zv_ze_command_type zv_ze_barrier = {sizeof(zv_ze_command)};

void *zv_ze_command_new(const zv_ze_command_type *type, size_t extra, zv_ze_ordering ordering)
{
    const size_t pointer = sizeof(zv_ze_event *);
    size_t size = (type->size + extra + pointer - 1) / pointer * pointer;
    zv_ze_command *command = malloc(size + ordering.wait_count * pointer);
    if (!command)
        return NULL;
    memset(command, 0, size);
    zv_ze_event **waits = (zv_ze_event **)((char *)command + size);
    for (uint32_t i = 0; i < ordering.wait_count; i++)
        waits[i] = zv_ze_event_retain(ordering.waits[i]);
    command->type = type;
    atomic_init(&command->references, 1);
    command->ordering =
        (zv_ze_ordering){zv_ze_event_retain(ordering.signal), ordering.wait_count, waits};
    return command;
}

void zv_ze_command_release(zv_ze_command *command)
{
    if (!command || !zv_ze_let_go(&command->references))
        return;
    if (command->type->clear)
        command->type->clear(command);
    for (uint32_t i = 0; i < command->imported_count; i++)
        clReleaseMemObject(command->imported[i]);
    for (uint32_t i = 0; i < command->ordering.wait_count; i++)
        zv_ze_event_release(command->ordering.waits[i]);
    zv_ze_event_release(command->ordering.signal);
    free(command);
}

void zv_ze_command_import(zv_ze_command *command, cl_mem buffer)
{
    for (uint32_t i = 0; i < command->imported_count; i++)
        if (command->imported[i] == buffer)
            return;
    clRetainMemObject(buffer);
    command->imported[command->imported_count++] = buffer;
}
