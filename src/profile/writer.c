#include "profile/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "profile/appender.h"
#include "profile/origin.h"

#define WORD sizeof(uint64_t)

typedef enum { DEVICE_ID, QUEUE_ID, SITE_ID, NAME_ID, COUNTER_ID, ID_KINDS } id_kind;

struct zv_writer {
    pthread_mutex_t lock;
    unsigned generation;
    zv_appender file;
    uint64_t base_ns, spans;
    uint32_t last_id[ID_KINDS];
    bool ended;
};

static unsigned generation; /* the forks between the first process and this one */
static _Thread_local uint32_t thread_id;

static void enter_child(void)
{
    generation++;
    thread_id = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

uint32_t zv_thread_id(void)
{
    if (!thread_id)
        thread_id = (uint32_t)gettid();
    return thread_id;
}

bool zv_writer_inherited(const zv_writer *writer)
{
    return writer && writer->generation != generation;
}

static bool usable(const zv_writer *writer)
{
    return writer && !zv_writer_inherited(writer);
}

void zv_writer_drop(zv_writer *writer, uint64_t count)
{
    if (count && usable(writer))
        __atomic_fetch_add(&writer->file.header->dropped, count, __ATOMIC_RELAXED);
}

int zv_writer_failure(const zv_writer *writer)
{
    return usable(writer) ? (int)__atomic_load_n(&writer->file.header->stopped, __ATOMIC_RELAXED)
                          : 0;
}

/* Locks the writer and returns room for a record, or counts the record as dropped. The lock fails
 * where a signal handler has interrupted the thread that holds it. */
static uint64_t *begin(zv_writer *writer, size_t words)
{
    if (!usable(writer))
        return NULL;
    if (pthread_mutex_lock(&writer->lock) == 0) {
        uint64_t *room = zv_appender_room(&writer->file, words * WORD);
        if (room)
            return room;
        pthread_mutex_unlock(&writer->lock);
    }
    zv_writer_drop(writer, 1);
    return NULL;
}

static void commit(zv_writer *writer, uint64_t *room, uint64_t head, size_t words)
{
    atomic_store_explicit((_Atomic uint64_t *)room, head, memory_order_release);
    writer->file.used += words * WORD;
    writer->ended = false;
    pthread_mutex_unlock(&writer->lock);
}

static inline uint64_t append(zv_writer *writer, const uint64_t *record, size_t words)
{
    if (!zv_head_id(record[0])) {
        zv_writer_drop(writer, 1);
        return 0;
    }
    uint64_t *room = begin(writer, words);
    if (!room)
        return 0;
    memcpy(room + 1, record + 1, (words - 1) * WORD);
    uint64_t number = writer->spans += zv_bits(record[0], 0, ZV_TAG_BITS) == ZV_TAG_SPAN;
    commit(writer, room, record[0], words);
    return number;
}

uint64_t zv_write_span(zv_writer *writer, const zv_span *span)
{
    if (!writer)
        return 0;
    uint64_t record[ZV_SPAN_WORDS];
    zv_pack_span(span, writer->base_ns, record);
    return append(writer, record, ZV_SPAN_WORDS);
}

void zv_write_call(zv_writer *writer, const zv_call *call)
{
    if (!writer)
        return;
    uint64_t record[ZV_CALL_WORDS];
    zv_pack_call(call, writer->base_ns, record);
    append(writer, record, ZV_CALL_WORDS);
}

void zv_write_counter(zv_writer *writer, const zv_counter_value *value)
{
    if (!writer)
        return;
    uint64_t record[ZV_COUNTER_WORDS];
    zv_pack_counter(value, writer->base_ns, record);
    append(writer, record, ZV_COUNTER_WORDS);
}

static size_t put_string(char *out, size_t at, const char *text)
{
    size_t size = strlen(text) + 1;
    if (out)
        memcpy(out + at, text, size);
    return at + size;
}

/* Returns the size of a note's body, and stores the body if `out` is not NULL. */
static size_t put_note(char *out, const char *kind, const zv_field *fields, size_t count)
{
    size_t at = put_string(out, 0, kind);
    for (const zv_field *field = fields; field < fields + count; field++) {
        if (!field->text)
            continue;
        char digits[24];
        if (field->type == ZV_FIELD_INTEGER)
            snprintf(digits, sizeof digits, "%" PRId64, field->integer);
        if (out)
            out[at] = (char)field->type;
        at = put_string(out, at + 1, field->key);
        at = put_string(out, at, field->type == ZV_FIELD_INTEGER ? digits : field->text);
    }
    return at;
}

/* A note that defines something takes the next id of its kind, so ids appear in order. */
static uint32_t write_note(zv_writer *writer, id_kind defines, const char *kind,
                           const zv_field *fields, size_t count)
{
    size_t size = put_note(NULL, kind, fields, count);
    if (size > ZV_MAX_NOTE_BYTES) {
        zv_writer_drop(writer, 1);
        return 0;
    }
    size_t words = 1 + (size + WORD - 1) / WORD;
    uint64_t *room = begin(writer, words);
    if (!room)
        return 0;
    if (defines != ID_KINDS && writer->last_id[defines] == ZV_MAX_ID) {
        pthread_mutex_unlock(&writer->lock);
        return 0;
    }
    uint32_t id = defines == ID_KINDS ? 0 : ++writer->last_id[defines];
    put_note((char *)(room + 1), kind, fields, count);
    commit(writer, room, ZV_TAG_NOTE | (uint64_t)id << ZV_TAG_BITS | (uint64_t)size << 32, words);
    return id;
}

void zv_write_note(zv_writer *writer, const char *kind, const zv_field *fields, size_t count)
{
    write_note(writer, ID_KINDS, kind, fields, count);
}

#define DEFINE(writer, defines, kind, fields)                                                      \
    write_note(writer, defines, kind, fields, sizeof(fields) / sizeof *(fields))

static zv_field known_integer(const char *key, uint64_t value)
{
    return zv_field_if(value != 0, ZV_INTEGER(key, value));
}

static zv_field known_text(const char *key, const char *text)
{
    return zv_field_if(text && *text, ZV_TEXT(key, text));
}

enum { EXTENT_TEXT = 40 };

static zv_field known_extent(const char *key, const uint32_t extent[3], char text[EXTENT_TEXT])
{
    snprintf(text, EXTENT_TEXT, "[%u,%u,%u]", extent[0], extent[1], extent[2]);
    return zv_field_if(extent[0] || extent[1] || extent[2], ZV_JSON(key, text));
}

uint32_t zv_define_device(zv_writer *writer, const zv_identity *identity)
{
    const zv_field fields[] = {
        ZV_TEXT("api", zv_api_key(identity->api)),
        ZV_TEXT("name", identity->name),
        ZV_TEXT("driver", identity->driver),
        ZV_BOOLEAN("bridged", identity->bridged),
        ZV_TEXT("kind", zv_device_kind_key(identity->kind)),
        known_integer("vendor_id", identity->vendor_id),
        known_integer("device_id", identity->device_id),
        known_text("uuid", identity->uuid),
        known_text("pci", identity->pci),
    };
    return DEFINE(writer, DEVICE_ID, "device", fields);
}

uint32_t zv_define_queue(zv_writer *writer, uint32_t device, const char *name)
{
    const zv_field fields[] = {known_integer("device", device), known_text("name", name)};
    return DEFINE(writer, QUEUE_ID, "queue", fields);
}

uint32_t zv_define_site(zv_writer *writer, const zv_site *site)
{
    char size[EXTENT_TEXT], count[EXTENT_TEXT], shape[EXTENT_TEXT];
    const zv_field fields[] = {
        ZV_TEXT("kind", zv_site_kind_key(site->kind)),
        ZV_TEXT("api", zv_api_key(site->api)),
        known_text("name", site->name),
        known_integer("device", site->device),
        known_extent("group_size", site->group_size, size),
        known_extent("group_count", site->group_count, count),
        known_integer("max_group_size", site->max_group_size),
        known_integer("device_max_group_size", site->device_max_group_size),
        known_integer("subgroup_size", site->subgroup_size),
        known_extent("matrix_shape", site->matrix_shape, shape),
        zv_field_if(site->has_local_memory || site->local_memory,
                    ZV_INTEGER("local_memory", site->local_memory)),
        zv_field_if(site->has_spills || site->spill_bytes,
                    ZV_INTEGER("spill_bytes", site->spill_bytes)),
        known_integer("bytes", site->bytes),
    };
    return DEFINE(writer, SITE_ID, "site", fields);
}

uint32_t zv_define_name(zv_writer *writer, const char *name)
{
    const zv_field fields[] = {ZV_TEXT("name", name)};
    return DEFINE(writer, NAME_ID, "name", fields);
}

uint32_t zv_define_counter(zv_writer *writer, uint32_t device, const char *name, const char *unit,
                           const char *source)
{
    const zv_field fields[] = {known_integer("device", device), ZV_TEXT("name", name),
                               ZV_TEXT("unit", unit), ZV_TEXT("source", source)};
    return DEFINE(writer, COUNTER_ID, "counter", fields);
}

static void note_process(zv_writer *writer, const char *host, const char *role)
{
    char command[4096];
    zv_command_line(command, sizeof command);
    zv_job_place place = zv_find_job_place();
    ZV_NOTE(writer, "process", ZV_TEXT("host", host), ZV_INTEGER("pid", getpid()),
            known_integer("started", zv_process_start()), known_text("command", command),
            ZV_TEXT("role", role), zv_field_if(place.rank >= 0, ZV_INTEGER("rank", place.rank)),
            known_integer("world_size", place.world_size), known_text("job", place.job));
}

static void note_clock(zv_writer *writer)
{
    zv_wall_clock clock = zv_read_wall_clock();
    ZV_NOTE(writer, "clock", ZV_INTEGER("time_ns", clock.time_ns),
            ZV_INTEGER("offset_ns", clock.offset_ns),
            known_integer("uncertainty_ns", clock.uncertainty_ns),
            known_integer("load_percent", zv_host_load_percent()));
}

static int start(zv_writer *writer, const char *folder, const char *role)
{
    char host[256] = "", stem[384];
    gethostname(host, sizeof host - 1);
    snprintf(stem, sizeof stem, "%s-%d-%s", host, (int)getpid(), role);

    /* Work that began before the writer did keeps its times. */
    const uint64_t lead_ns = UINT64_C(1) << 50, now = zv_now_ns();
    writer->base_ns = now > lead_ns ? now - lead_ns : 0;
    writer->generation = generation;
    int cause = zv_appender_create(&writer->file, folder, stem, writer->base_ns);
    if (cause)
        return cause;

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&writer->lock, &attributes);
    note_process(writer, host, role);
    note_clock(writer);
    return 0;
}

zv_writer *zv_writer_open(const char *folder, const char *role, int *cause)
{
    int saved = errno;
    zv_writer *writer = calloc(1, sizeof *writer);
    int failure = writer ? start(writer, folder, role) : ENOMEM;
    if (failure) {
        free(writer);
        writer = NULL;
    }
    if (cause)
        *cause = failure;
    errno = saved;
    return writer;
}

void zv_writer_end(zv_writer *writer)
{
    if (!usable(writer))
        return;
    int saved = errno;
    if (!zv_writer_failure(writer))
        note_clock(writer);
    if (pthread_mutex_lock(&writer->lock) == 0) {
        if (!writer->ended)
            zv_appender_finish(&writer->file, ZV_TAG_END);
        writer->ended = true;
        pthread_mutex_unlock(&writer->lock);
    }
    errno = saved;
}

int zv_writer_close(zv_writer *writer)
{
    if (!writer)
        return 0;
    int saved = errno;
    zv_writer_end(writer);
    int failure = zv_writer_failure(writer);
    zv_appender_release(&writer->file);
    free(writer);
    errno = saved;
    return failure;
}
