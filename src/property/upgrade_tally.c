/* Rewriting a file's tallies for the present layouts of their keys' types.
 *
 * The words that a key takes from one type are put together into an old value, which is converted
 * like any other. A tally whose keys cannot be converted stays as it was saved, and is refused when
 * the world has a tally of its name. */
#include "property/saved_tally.h"
#include "property/section.h"
#include "serial/convert.h"

/* The fields that a key takes from one type, in one of its lists. */
typedef struct key_group {
    keel_field fields[KEEL_MAX_KEY_SCALARS]; /* As they lie in an old value. */
    size_t first, count;                     /* In the old list. */
    keel_conversion plan;
} key_group;

typedef struct rewriting {
    keel_state *state;
    const keel_upgrade *upgrade;
    keel_key_list old, now;
    keel_key_list wanted; /* The keys of the world's tally of that name; empty if there is none. */
    keel_name names[2 * KEEL_MAX_KEY_SCALARS + 1];
    key_group group;
    keel_bytes value;
} rewriting;

static keel_status parse_keys(rewriting *job, const keel_saved_tally *saved)
{
    keel_parser in = saved->keys;
    keel_name *name = job->names;
    keel_parse_name(&in, name);
    job->old.kind = name++->text;
    for (job->old.count = 0;
         in.status == KEEL_OK && keel_parser_left(&in) && job->old.count < KEEL_MAX_KEY_SCALARS;) {
        keel_key_field *item = &job->old.items[job->old.count++];
        keel_parse_name(&in, name);
        item->type = name++->text;
        item->flags = keel_parse_u8(&in);
        keel_parse_name(&in, name);
        item->field = (keel_field){name++->text, (keel_scalar)keel_parse_u8(&in), 0, 0};
        item->field.count = keel_parse_u32(&in);
        if (!item->field.count || item->field.count > KEEL_MAX_TYPE_SIZE ||
            (item->field.scalar && !keel_scalar_is_valid(item->field.scalar)))
            return keel_parser_refuse(&in, "a key of tally '%s' is not a valid field",
                                      saved->name.text);
    }
    if (keel_parser_left(&in) || keel_key_list_width(&job->old) != saved->width)
        keel_parser_refuse(&in, "the keys of tally '%s' disagree with its rows", saved->name.text);
    return in.status;
}

static void add_item(keel_key_list *list, const char *type, keel_field field, unsigned flags,
                     size_t place)
{
    if (list->count < KEEL_MAX_KEY_SCALARS)
        list->items[list->count++] = (keel_key_field){type, field, flags, (uint32_t)place};
}

/* Adds to the old list the saved fields that correspond to one field of the world's tally. */
static void guess_field(rewriting *job, const keel_key_field *wanted, bool is_first)
{
    const keel_type *type = keel_type_find(wanted->type);
    const keel_old_layout *old = keel_upgrade_recall(job->upgrade, type);
    if (!old || !old->field_count) {
        add_item(&job->old, old ? old->name : wanted->type, wanted->field, wanted->flags, 0);
        return;
    }
    for (size_t i = 0; i < old->field_count; i++) {
        keel_name room;
        const char *now = keel_upgrade_field_name(job->upgrade, type, old->fields[i].name, &room);
        if (wanted->flags & KEEL_KEY_WHOLE ? is_first : strcmp(now, wanted->field.name) == 0)
            add_item(&job->old, old->name, old->fields[i], wanted->flags, 0);
    }
}

/* Files of release 0.1 have only a hash of the keys. This guesses that the keys were those of the
 * world's tally, under the names and scalars that the file gives their types, and checks the guess
 * against the hash. */
static bool guess_keys(rewriting *job, const keel_saved_tally *saved)
{
    if (!job->wanted.count)
        return false;
    const keel_old_layout *kind =
        keel_upgrade_recall(job->upgrade, keel_type_find(job->wanted.kind));
    job->old.kind = kind ? kind->name : job->wanted.kind;
    job->old.count = 0;
    for (size_t i = 0; i < job->wanted.count; i++) {
        const keel_key_field *item = &job->wanted.items[i];
        guess_field(job, item, !i || !keel_key_fields_belong_together(item, item - 1));
    }
    keel_key_list_sort(&job->old);
    return keel_key_list_width(&job->old) == saved->width &&
           keel_key_list_hash(&job->old) == saved->hash;
}

/* Plans the group that starts at an old item. Its plan has no type if it cannot be converted. */
static keel_status plan_group(rewriting *job, size_t first)
{
    key_group *group = &job->group;
    const keel_key_field *items = &job->old.items[first];
    keel_old_layout old = {items->type, KEEL_ENCODING_FIELDS, group->fields, 0, 0, false};
    group->first = first;
    for (group->count = 0; first + group->count < job->old.count &&
                           keel_key_fields_belong_together(items, &items[group->count]);
         group->count++) {
        keel_field *field = &group->fields[group->count];
        *field = items[group->count].field;
        field->offset = old.size;
        old.size += keel_key_parts_left(&(keel_key_parts){field, 0});
        if (!field->scalar)
            old.encoding = KEEL_ENCODING_PLAIN;
    }
    old.field_count = old.encoding == KEEL_ENCODING_FIELDS ? group->count : 0;
    const keel_type *type = keel_type_find(keel_upgrade_type_name(job->upgrade, old.name));
    if (type && type->size)
        KEEL_TRY(keel_conversion_plan(&group->plan, &job->state->allocator, job->upgrade, old, type,
                                      keel_state_find(job->state, type),
                                      KEEL_CONVERT_LENIENT |
                                          (items->flags & KEEL_KEY_WHOLE ? 0 : KEEL_CONVERT_PART)));
    if (!type || !type->size || !group->plan.whole)
        group->plan.type = NULL;
    return KEEL_OK;
}

static bool is_wanted(const rewriting *job, const keel_key_field *item)
{
    for (size_t i = 0; i < job->wanted.count; i++)
        if (keel_key_fields_belong_together(item, &job->wanted.items[i]) &&
            strcmp(item->field.name, job->wanted.items[i].field.name) == 0)
            return true;
    return !job->wanted.count;
}

/* Adds the fields that the planned group is converted to. The `place` of each is the group's first
 * item in the old list. */
static void add_new_fields(rewriting *job)
{
    const keel_conversion *plan = &job->group.plan;
    const keel_type *type = plan->type;
    unsigned list = job->old.items[job->group.first].flags & KEEL_KEY_LIST;
    size_t start = job->now.count;
    if (!type->field_count)
        add_item(&job->now, type->name, (keel_field){"", KEEL_SCALAR_NONE, 0, type->size}, list,
                 job->group.first);
    for (size_t i = 0; i < type->field_count; i++)
        if (plan->converter
                ? is_wanted(job, &(keel_key_field){type->name, type->fields[i], list, 0})
                : plan->verbatim || plan->sources.items[i])
            add_item(&job->now, type->name, type->fields[i], list, job->group.first);
    for (size_t i = start; job->now.count - start >= type->field_count && i < job->now.count; i++)
        job->now.items[i].flags |= KEEL_KEY_WHOLE;
}

/* Lists the new keys. `now.kind` is left null if the old keys cannot be converted. */
static keel_status list_new_keys(rewriting *job)
{
    job->now.kind = keel_upgrade_type_name(job->upgrade, job->old.kind);
    job->now.count = 0;
    for (size_t first = 0; first < job->old.count; first += job->group.count) {
        KEEL_TRY(plan_group(job, first));
        if (!job->group.plan.type) {
            job->now.kind = NULL;
            return KEEL_OK;
        }
        add_new_fields(job);
    }
    keel_key_list_sort(&job->now);
    if (keel_key_list_width(&job->now) > KEEL_MAX_KEY_SCALARS)
        job->now.kind = NULL;
    return KEEL_OK;
}

/* Takes the planned group's words from `words`, and puts its new ones in their places in `key`. */
static keel_status convert_words(rewriting *job, keel_parser *words, unsigned char *key)
{
    key_group *group = &job->group;
    unsigned char old[KEEL_MAX_KEY_SCALARS * sizeof(uint64_t)];
    for (size_t i = 0; i < group->count; i++) {
        for (keel_key_parts parts = {&group->fields[i], 0}; keel_key_parts_left(&parts);) {
            keel_key_part part = keel_key_parts_next(&parts);
            keel_key_part_write(part, keel_parse_u64(words), old);
        }
    }
    KEEL_TRY(keel_conversion_apply_detached(&group->plan, &job->state->allocator, job->value.items,
                                            old));
    for (const keel_key_field *item = job->now.items; item < job->now.items + job->now.count;
         item++) {
        for (keel_key_parts parts = {&item->field, 0}; keel_key_parts_left(&parts);
             key += sizeof(uint64_t)) {
            keel_key_part part = keel_key_parts_next(&parts);
            if (item->place == group->first)
                keel_copy_little(key, &(uint64_t){keel_key_part_read(part, job->value.items)}, 1,
                                 sizeof(uint64_t));
        }
    }
    return KEEL_OK;
}

static keel_status convert_rows(rewriting *job, const keel_saved_tally *saved, keel_writer *out)
{
    size_t old_size = (saved->width + 1) * sizeof(uint64_t);
    size_t size = (keel_key_list_width(&job->now) + 1) * sizeof(uint64_t);
    size_t start = out->bytes.count;
    for (size_t row = 0; row < saved->row_count; row++) {
        keel_write_room(out, size - sizeof(uint64_t));
        keel_write_bytes(out, saved->rows.at + (row + 1) * old_size - sizeof(uint64_t),
                         sizeof(uint64_t));
    }
    KEEL_TRY(out->status);
    size_t done = 0; /* Bytes of each old key. */
    for (size_t first = 0; saved->row_count && first < job->old.count; first += job->group.count) {
        KEEL_TRY(plan_group(job, first));
        if (!job->group.plan.type)
            return KEEL_FAIL(KEEL_ERROR_TYPE, "the keys of tally '%s' cannot be converted",
                             saved->name.text);
        if (!KEEL_ARRAY_RESERVE(&job->state->allocator, &job->value, job->group.plan.type->size))
            return KEEL_ERROR_MEMORY;
        keel_parser words = {0};
        for (size_t row = 0; row < saved->row_count; row++) {
            words = keel_parser_of(saved->rows.at + row * old_size + done, old_size - done);
            KEEL_TRY(convert_words(job, &words, out->bytes.items + start + row * size));
        }
        done = old_size - keel_parser_left(&words);
    }
    return KEEL_OK;
}

static keel_status rewrite_tally(rewriting *job, keel_saved_section *kept, keel_writer *out)
{
    keel_saved_tally saved;
    KEEL_TRY(keel_saved_tally_parse(&kept->in, kept->version, &saved));
    const keel_tally *tally = keel_tally_named(job->state, saved.name.text);
    job->wanted.count = 0;
    job->now.kind = NULL;
    job->now.counted = saved.counted;
    if (tally)
        keel_key_list_of(tally, &job->wanted);
    bool described = keel_parser_left(&saved.keys);
    if (described)
        KEEL_TRY(parse_keys(job, &saved));
    if (described || guess_keys(job, &saved))
        KEEL_TRY(list_new_keys(job));
    if (!job->now.kind) {
        keel_saved_tally_write(out, &saved);
        return out->status;
    }
    keel_saved_tally_begin(out, saved.name.text, saved.lost, &job->now, saved.row_count);
    return convert_rows(job, &saved, out);
}

keel_status keel_tallies_upgrade(keel_state *state, keel_saved_section *kept, keel_writer *out)
{
    rewriting *job = KEEL_NEW(&state->allocator, rewriting, 1);
    if (!job)
        return KEEL_ERROR_MEMORY;
    job->state = state;
    job->upgrade = kept->upgrade;
    keel_status status = KEEL_OK;
    while (status == KEEL_OK && keel_parser_left(&kept->in))
        status = rewrite_tally(job, kept, out);
    kept->version = keel_property_section.version;
    keel_conversion_release(&job->group.plan, &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, &job->value);
    KEEL_FREE(&state->allocator, rewriting, job, 1);
    return status;
}
