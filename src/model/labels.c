#include "model/labels.h"

#include "base/text.h"
#include "base/units.h"
#include "model/summary.h"

json_t *zv_referent(const json_t *summary, const char *list, const json_t *entry, const char *key)
{
    const json_t *index = json_object_get(entry, key);
    return json_is_integer(index)
               ? json_array_get(json_object_get(summary, list), (size_t)json_integer_value(index))
               : NULL;
}

char *zv_device_label(const json_t *device)
{
    const char *pci = zv_text_at(device, "pci");
    return g_strconcat(device ? zv_text_at(device, "name") : "an unknown device",
                       *pci ? " at " : "", pci, NULL);
}

const char *zv_device_api_title(const json_t *device)
{
    return json_is_true(json_object_get(device, "bridged")) ? "Level Zero over OpenCL"
                                                            : zv_api_title_of(device);
}

char *zv_process_label(const json_t *process)
{
    bool ranked = json_is_integer(json_object_get(process, "rank"));
    return g_strdup_printf("%s %.0f on %s", ranked ? "rank" : "process",
                           zv_number_at(process, ranked ? "rank" : "pid"),
                           zv_text_at(process, "host"));
}

char *zv_share_label(const json_t *summary, const json_t *share)
{
    g_autofree char *rank = zv_process_label(share);
    g_autofree char *device = zv_device_label(zv_referent(summary, "devices", share, "device"));
    return g_strconcat(rank, ", ", device, NULL);
}

static void add_shape(GPtrArray *details, const json_t *kernel)
{
    if (json_object_get(kernel, "group_count"))
        g_ptr_array_add(
            details, g_strdup_printf("%s groups of %s",
                                     zv_extent_text(json_object_get(kernel, "group_count")).text,
                                     zv_extent_text(json_object_get(kernel, "group_size")).text));
    if (json_object_get(kernel, "bytes_each"))
        g_ptr_array_add(details, g_strdup(zv_bytes_text(zv_number_at(kernel, "bytes_each")).text));
}

char *zv_kernel_label(const json_t *summary, const json_t *kernel)
{
    const json_t *split = json_object_get(summary, "split_by");
    g_autoptr(GPtrArray) details = g_ptr_array_new_null_terminated(0, g_free, true);
    if (json_array_size(json_object_get(summary, "apis")) > 1)
        g_ptr_array_add(details, g_strdup(zv_api_title_of(kernel)));
    if (zv_lists_text(split, "shape"))
        add_shape(details, kernel);
    if (zv_lists_text(split, "device") && json_object_get(kernel, "device"))
        g_ptr_array_add(details, g_strdup_printf("device %.0f", zv_number_at(kernel, "device")));
    if (zv_lists_text(split, "process"))
        g_ptr_array_add(details,
                        zv_process_label(zv_referent(summary, "processes", kernel, "process")));
    if (!details->len)
        return g_strdup(zv_text_at(kernel, "name"));
    g_autofree char *joined = g_strjoinv(", ", (char **)details->pdata);
    g_autofree char *name =
        zv_shorten(zv_text_at(kernel, "name"), ZV_COLUMNS - 3 - MIN(strlen(joined), 50));
    return g_strdup_printf("%s [%s]", name, joined);
}

char *zv_ranks_label(const json_t *ranks, double count)
{
    enum { ROOM = 200 };
    GString *text = g_string_new(NULL);
    size_t next = 0;
    while (next < json_array_size(ranks) && text->len < ROOM) {
        double first = json_number_value(json_array_get(ranks, next++)), last = first;
        for (; json_number_value(json_array_get(ranks, next)) == last + 1 && last >= 0; next++)
            last++;
        g_string_append_printf(text, "%s%.0f", text->len ? ", " : "", first);
        if (last > first)
            g_string_append_printf(text, "-%.0f", last);
    }
    if (count > (double)next)
        g_string_append_printf(text, " and %.0f more", count - (double)next);
    return g_string_free(text, false);
}

static char *label_on(const zv_device_entry *device, const char *name)
{
    return device ? g_strdup_printf("%s device %u: %s", zv_api_title_of(device->description),
                                    device->index, name)
                  : g_strdup(name);
}

char *zv_queue_label(const zv_queue_entry *queue)
{
    return label_on(queue ? queue->device : NULL, queue && *queue->name ? queue->name : "queue");
}

char *zv_counter_label(const zv_counter_entry *counter)
{
    return label_on(counter->device, counter->name);
}

char *zv_problem_label(const json_t *result)
{
    g_autofree char *sizes = zv_config_text(zv_at(result, "sizes"));
    g_autofree char *settings = zv_config_text(zv_at(result, "settings"));
    const char *parts[] = {zv_text_at(result, "name"), sizes, zv_text_at(result, "type"), settings};
    GString *label = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (*parts[i])
            g_string_append_printf(label, "%s%s", label->len ? " " : "", parts[i]);
    return g_string_free(label, false);
}
