/* Describing a tally's keys, and writing and parsing a saved tally. */
#include "property/saved_tally.h"

#include "base/sort.h"

static keel_field field_at(const keel_type *type, size_t offset)
{
    size_t field = 0;
    while (field + 1 < type->field_count && type->fields[field + 1].offset <= offset)
        field++;
    return type->field_count ? type->fields[field]
                             : (keel_field){"", KEEL_SCALAR_NONE, 0, type->size};
}

bool keel_key_fields_belong_together(const keel_key_field *a, const keel_key_field *b)
{
    return !((a->flags ^ b->flags) & KEEL_KEY_LIST) && strcmp(a->type, b->type) == 0;
}

static int compare_fields(const void *first, const void *second)
{
    const keel_key_field *a = first, *b = second;
    if ((a->flags ^ b->flags) & KEEL_KEY_COUNTED)
        return a->flags & KEEL_KEY_COUNTED ? -1 : 1;
    if ((a->flags ^ b->flags) & KEEL_KEY_OLD)
        return a->flags & KEEL_KEY_OLD ? 1 : -1;
    int order = strcmp(a->type, b->type);
    return order ? order : strcmp(a->field.name, b->field.name);
}

void keel_key_list_sort(keel_key_list *list)
{
    keel_sort_in_place(list->items, list->count, sizeof *list->items, compare_fields);
}

void keel_key_list_of(const keel_tally *tally, keel_key_list *list)
{
    const keel_layout *layout = &tally->layout;
    list->kind = layout->storages[0]->type->name;
    list->counted = tally->counted;
    list->count = 0;
    for (uint32_t place = 0; place < layout->part_count; place++) {
        keel_key_part part = layout->parts[place];
        const keel_type *type = layout->storages[part.slot]->type;
        keel_field field = field_at(type, part.offset);
        unsigned flags = (place < tally->counted_parts ? KEEL_KEY_COUNTED : 0U) |
                         (part.slot && part.slot == layout->old_slot ? KEEL_KEY_OLD : 0U);
        if (field.offset == part.offset)
            list->items[list->count++] = (keel_key_field){type->name, field, flags, place};
    }
    for (keel_key_field *item = list->items; item < list->items + list->count; item++) {
        size_t together = 0;
        for (size_t k = 0; k < list->count; k++)
            together += keel_key_fields_belong_together(item, &list->items[k]);
        if (together >= layout->storages[layout->parts[item->place].slot]->type->field_count)
            item->flags |= KEEL_KEY_WHOLE;
    }
    keel_key_list_sort(list);
}

size_t keel_key_list_width(const keel_key_list *list)
{
    size_t width = 0;
    for (size_t i = 0; i < list->count; i++)
        for (keel_key_parts parts = {&list->items[i].field, 0};
             width <= KEEL_MAX_KEY_SCALARS && keel_key_parts_left(&parts); width++)
            keel_key_parts_next(&parts);
    return width;
}

uint64_t keel_key_list_hash(const keel_key_list *list)
{
    uint64_t hash = keel_hash_text(list->kind);
    for (const keel_key_field *item = list->items; item < list->items + list->count; item++) {
        for (keel_key_parts parts = {&item->field, 0}; keel_key_parts_left(&parts);) {
            uint64_t seed = keel_hash_bytes(item->type, strlen(item->type),
                                            hash + (item->flags & KEEL_KEY_OLD));
            hash = keel_hash_bytes(item->field.name, strlen(item->field.name),
                                   seed + keel_key_parts_next(&parts).scalar);
        }
    }
    return hash;
}

static void write_keys(keel_writer *out, const keel_key_list *keys)
{
    keel_write_u32(out, 0);
    size_t start = out->bytes.count;
    keel_write_name(out, keys->kind);
    for (const keel_key_field *item = keys->items; item < keys->items + keys->count; item++) {
        keel_write_name(out, item->type);
        keel_write_u8(out, (uint8_t)item->flags);
        keel_write_name(out, item->field.name);
        keel_write_u8(out, (uint8_t)item->field.scalar);
        keel_write_u32(out, (uint32_t)item->field.count);
    }
    uint32_t size = (uint32_t)(out->bytes.count - start);
    if (out->status == KEEL_OK)
        keel_copy_little(out->bytes.items + start - sizeof size, &size, 1, sizeof size);
}

void keel_saved_tally_begin(keel_writer *out, const char *name, bool lost,
                            const keel_key_list *keys, size_t row_count)
{
    keel_write_name(out, name);
    keel_write_u8(out, lost);
    keel_write_u8(out, (uint8_t)keys->counted);
    keel_write_u64(out, keel_key_list_hash(keys));
    write_keys(out, keys);
    keel_write_u32(out, (uint32_t)keel_key_list_width(keys));
    keel_write_u32(out, (uint32_t)row_count);
}

keel_status keel_saved_tally_parse(keel_parser *in, uint32_t version, keel_saved_tally *saved)
{
    keel_parse_name(in, &saved->name);
    saved->lost = keel_parse_u8(in);
    unsigned counted = version > 2 ? keel_parse_u8(in) : KEEL_COUNTED_CHANGES;
    if (counted >= KEEL_COUNTED_MEMBERS)
        keel_parser_refuse(in, "tally '%s' counts something unknown", saved->name.text);
    saved->counted = (keel_counted)(counted % KEEL_COUNTED_MEMBERS);
    saved->hash = keel_parse_u64(in);
    size_t key_size = version > 1 ? keel_parse_u32(in) : 0;
    const unsigned char *keys = keel_parse_bytes(in, key_size);
    saved->width = keel_parse_u32(in);
    saved->row_count = keel_parse_u32(in);
    if (saved->width > KEEL_MAX_KEY_SCALARS ||
        saved->row_count > keel_parser_left(in) / ((saved->width + 1) * sizeof(uint64_t)))
        return keel_parser_refuse(in, "tally '%s' has more rows or keys than bytes",
                                  saved->name.text);
    size_t size = saved->row_count * (saved->width + 1) * sizeof(uint64_t);
    const unsigned char *rows = keel_parse_bytes(in, size);
    KEEL_TRY(in->status);
    saved->keys = keel_parser_of(keys, key_size);
    saved->rows = keel_parser_of(rows, size);
    return KEEL_OK;
}

void keel_saved_tally_write(keel_writer *out, const keel_saved_tally *saved)
{
    keel_write_name(out, saved->name.text);
    keel_write_u8(out, saved->lost);
    keel_write_u8(out, (uint8_t)saved->counted);
    keel_write_u64(out, saved->hash);
    keel_write_u32(out, (uint32_t)keel_parser_left(&saved->keys));
    keel_write_bytes(out, saved->keys.at, keel_parser_left(&saved->keys));
    keel_write_u32(out, (uint32_t)saved->width);
    keel_write_u32(out, (uint32_t)saved->row_count);
    keel_write_bytes(out, saved->rows.at, keel_parser_left(&saved->rows));
}
