/* Words for the things that the summary refers to by index. The caller frees each text. */
#pragma once

#include "base/json.h"
#include "profile/profile.h"

/* The member of a list, such as "devices", whose index an entry holds at `key`; or NULL. */
json_t *zv_referent(const json_t *summary, const char *list, const json_t *entry, const char *key);

/* "NVIDIA H100 at 0000:3b:00.0" */
char *zv_device_label(const json_t *device);

/* "Level Zero", "Level Zero over OpenCL" or "Vulkan" */
const char *zv_device_api_title(const json_t *device);

/* "rank 3 on node7", or "process 4711 on node7" */
char *zv_process_label(const json_t *process);

/* "rank 3 on node7, NVIDIA H100 at 0000:3b:00.0", for a rank in a kernel's spread. */
char *zv_share_label(const json_t *summary, const json_t *share);

/* A kernel's name, with its API where both have kernels, and with what the report is split by. */
char *zv_kernel_label(const json_t *summary, const json_t *kernel);

/* "0-3, 7 and 12 more", for a sorted list that stands for `count` ranks. */
char *zv_ranks_label(const json_t *ranks, double count);

/* "Vulkan device 1: queue 0 of family 0". The queue may be NULL. */
char *zv_queue_label(const zv_queue_entry *queue);

/* "Level Zero device 0: power" */
char *zv_counter_label(const zv_counter_entry *counter);
/* An entry of "comparison.results" as its job, sizes, type and settings; or a search as the last
 * three. */
char *zv_problem_label(const json_t *result);
