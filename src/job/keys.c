/* The keys of a job file, and what kind of value each takes. */
#include "job/job.h"

#define MAX_ENTRIES 4096

enum {
    TEXT = 1 << JSON_STRING,
    LIST = 1 << JSON_ARRAY,
    OBJECT = 1 << JSON_OBJECT,
    NUMBER = 1 << JSON_INTEGER | 1 << JSON_REAL | TEXT,
    FLAG = 1 << JSON_TRUE | 1 << JSON_FALSE,
    NOTHING = 1 << JSON_NULL,
};

typedef struct key {
    const char *name; /* "*" is any identifier, "#" any number and "+" the keys of `members` */
    unsigned kinds;
    const struct key *members; /* of an object, or of the objects in a list */
    unsigned element_kinds;    /* of a list */
    bool required;
} key;

static const key numbers[] = {{"*", NUMBER}, {0}};
static const key values[] = {{"*", NUMBER | FLAG | LIST, NULL, NUMBER | FLAG | LIST}, {0}};
static const key names[] = {{"*", TEXT}, {0}};
static const key typed_value[] = {{"f16", NUMBER}, {"bf16", NUMBER},
                                  {"f32", NUMBER}, {"f64", NUMBER},
                                  {"s8", NUMBER},  {"s16", NUMBER},
                                  {"s32", NUMBER}, {"s64", NUMBER},
                                  {"u8", NUMBER},  {"u16", NUMBER},
                                  {"u32", NUMBER}, {"u64", NUMBER},
                                  {"bytes", TEXT}, {0}};
static const key constants[] = {{"#", OBJECT, typed_value}, {0}};
static const key pointer[] = {
    {"at", NUMBER, .required = true}, {"buffer", TEXT, .required = true}, {"offset", NUMBER}, {0}};
static const key argument[] = {{"buffer", TEXT},      {"offset", NUMBER},
                               {"local", NUMBER},     {"pointers", LIST, pointer, OBJECT},
                               {"+", 0, typed_value}, {0}};

static const key launch[] = {
    {"when", TEXT | FLAG},
    {"source", TEXT},
    {"entry", TEXT},
    {"defines", OBJECT, values},
    {"constants", OBJECT, constants},
    {"options", TEXT},
    {"ptx_target", TEXT},
    {"arguments", LIST, argument, TEXT | OBJECT | NOTHING},
    {"global_size", LIST | NUMBER, NULL, NUMBER},
    {"checks_bounds", FLAG},
    {"group_count", LIST | NUMBER, NULL, NUMBER},
    {"group_size", LIST | NUMBER, NULL, NUMBER},
    {"subgroup_size", NUMBER},
    {0},
};

static const key matrix[] = {
    {"input", TEXT, .required = true},
    {"accumulator", TEXT, .required = true},
    {"scope", TEXT},
    {"saturating", FLAG},
    {"shape", LIST | TEXT, NULL, NUMBER},
    {0},
};

static const key parameter[] = {
    {"values", LIST | TEXT, NULL, NUMBER | FLAG, true}, {"default", NUMBER | FLAG}, {0}};
static const key parameters[] = {{"*", LIST | TEXT | OBJECT, parameter, NUMBER | FLAG}, {0}};

static const key side[] = {
    {"matrix", OBJECT, matrix},
    {"note", TEXT},
    {"parameters", OBJECT, parameters},
    {"let", OBJECT, values},
    {"conditions", LIST, NULL, TEXT},
    {"scratch", OBJECT, numbers},
    {"before", LIST, launch, OBJECT},
    {"job", TEXT},
    {"buffers", OBJECT, names},
    {"sizes", OBJECT, numbers},
    {"type", TEXT},
    {"+", 0, launch},
    {0},
};

static const key reference[] = {
    {"matmul", LIST, NULL, TEXT}, {"sums", TEXT}, {"expression", TEXT}, {"file", TEXT}, {0}};
static const key tolerance[] = {{"relative", NUMBER}, {"absolute", NUMBER}, {0}};
static const key buffer[] = {
    {"type", TEXT},
    {"shape", LIST, NULL, NUMBER},
    {"access", TEXT},
    {"file", TEXT},
    {"fill", NUMBER},
    {"reference", OBJECT, reference},
    {"tolerance", OBJECT, tolerance},
    {0},
};
static const key buffers[] = {{"*", OBJECT, buffer}, {0}};

static const key job[] = {
    {"format_version", NUMBER & ~TEXT},
    {"name", TEXT},
    {"description", TEXT},
    {"sizes", OBJECT, numbers},
    {"types", LIST, NULL, TEXT},
    {"let", OBJECT, values},
    {"conditions", LIST, NULL, TEXT},
    {"buffers", OBJECT, buffers, .required = true},
    {"flops", NUMBER},
    {"bytes", NUMBER},
    {"level_zero", OBJECT | LIST, side, OBJECT},
    {"vulkan", OBJECT | LIST, side, OBJECT},
    {0},
};

static bool is_open(const key *keys)
{
    return strchr("*#", *keys->name);
}

static bool matches(const key *known, const char *name)
{
    if (*known->name == '#')
        return g_ascii_string_to_unsigned(name, 10, 0, UINT32_MAX, NULL, NULL);
    if (*known->name == '*')
        return *name && !g_ascii_isdigit(*name) &&
               !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
    return g_str_equal(known->name, name);
}

static const key *find(const key *keys, const char *name)
{
    for (; keys->name; keys++) {
        if (*keys->name == '+')
            return find(keys->members, name);
        if (matches(keys, name))
            return keys;
    }
    return NULL;
}

static void list_keys(const key *keys, GString *text)
{
    for (; keys->name; keys++) {
        if (*keys->name == '+')
            list_keys(keys->members, text);
        else
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", keys->name);
    }
}

static bool fail_unknown(zv_node node, const key *keys, GError **error)
{
    if (is_open(keys))
        return zv_node_fail(node, error, "the name must be %s",
                            *keys->name == '#' ? "a number" : "letters, digits and _");
    g_autoptr(GString) known = g_string_new(NULL);
    list_keys(keys, known);
    return zv_node_fail(node, error, "unknown key; known here: %s", known->str);
}

static bool check_kind(zv_node node, unsigned kinds, GError **error)
{
    static const struct {
        unsigned kind;
        const char *word;
    } words[] = {{1 << JSON_INTEGER, "a number"},
                 {FLAG, "true or false"},
                 {TEXT, "a string"},
                 {LIST, "a list"},
                 {OBJECT, "an object"},
                 {NOTHING, "null"}};
    if (json_array_size(node.json) > MAX_ENTRIES || json_object_size(node.json) > MAX_ENTRIES)
        return zv_node_fail(node, error, "has more than %d entries", MAX_ENTRIES);
    if (kinds & 1u << json_typeof(node.json))
        return true;
    if (kinds & NOTHING && json_is_number(node.json))
        return zv_node_fail(node, error, "a value needs its type, as in {\"f32\": 2}");
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (kinds & words[i].kind)
            g_string_append_printf(wanted, "%s%s", wanted->len ? " or " : "", words[i].word);
    return zv_node_fail(node, error, "must be %s", wanted->str);
}

static bool check_value(zv_node node, unsigned kinds, const key *known, GError **error);

static bool check_object(zv_node node, const key *keys, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (node.json, name, value) {
        if (!is_open(keys) && g_str_equal(name, "comment"))
            continue;
        const key *known = find(keys, name);
        zv_node member = zv_node_member(node, name);
        if (!(known ? check_value(member, known->kinds, known, error)
                    : fail_unknown(member, keys, error)))
            return false;
    }
    for (; keys->name; keys++)
        if (keys->required && !json_object_get(node.json, keys->name))
            return zv_node_fail(node, error, "\"%s\" is missing", keys->name);
    return true;
}

static bool check_value(zv_node node, unsigned kinds, const key *known, GError **error)
{
    if (!check_kind(node, kinds, error))
        return false;
    for (size_t i = 0; i < json_array_size(node.json); i++)
        if (!check_value(zv_node_element(node, i), known->element_kinds, known, error))
            return false;
    return !json_is_object(node.json) || check_object(node, known->members, error);
}

bool zv_job_check_keys(zv_node root, GError **error)
{
    if (!check_value(root, OBJECT, &(key){.members = job}, error))
        return false;
    return json_object_get(root.json, "level_zero") || json_object_get(root.json, "vulkan") ||
           zv_node_fail(root, error, "it needs a \"level_zero\" side, a \"vulkan\" side or both");
}
