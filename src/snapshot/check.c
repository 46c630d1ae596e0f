/* The checks that data must pass even if its checksum is right: everything that the rest of the
 * library assumes about rows, the hierarchy and groups. Each takes time linear in what was read. */
#include "relation/names.h"
#include "snapshot/format.h"

bool keel_type_is_node(const keel_type *type)
{
    return (type->flags & KEEL_TYPE_MANAGED) && strcmp(type->name, "keel_node") == 0;
}

static void clear_rows(keel_list_view span, uint32_t *rows)
{
    for (size_t row = 0; row < span.count; row++)
        rows[keel_entity_index(span.keys[row])] = 0;
}

typedef struct forest {
    const keel_entity *keys;
    const keel_node *nodes;
    const uint32_t *rows; /* By entity index: its row, plus one. */
    size_t index_count;
} forest;

static const keel_node *node_of(const forest *trees, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    uint32_t row = index < trees->index_count ? trees->rows[index] : 0;
    return row && trees->keys[row - 1].bits == entity.bits ? &trees->nodes[row - 1] : NULL;
}

/* Checking each child's link to its previous sibling also rules out a cycle of siblings. */
static bool has_sound_children(const forest *trees, size_t row)
{
    keel_entity previous = KEEL_NO_ENTITY;
    for (keel_entity child = trees->nodes[row].first_child; child.bits;) {
        const keel_node *node = node_of(trees, child);
        if (!node || node->parent.bits != trees->keys[row].bits ||
            node->previous_sibling.bits != previous.bits)
            return false;
        previous = child;
        child = node->next_sibling;
    }
    return trees->nodes[row].last_child.bits == previous.bits;
}

static size_t tree_size(const forest *trees, const keel_node *root)
{
    size_t size = 1;
    for (const keel_node *node = root;; size++) {
        keel_entity next = node->first_child;
        for (; !next.bits && node != root; node = node_of(trees, node->parent))
            next = node->next_sibling;
        if (!next.bits)
            return size;
        node = node_of(trees, next);
    }
}

/* If every list of children is consistent, the nodes are a forest exactly when the roots reach them
 * all. */
static bool is_forest(const forest *trees, size_t count)
{
    for (size_t row = 0; row < count; row++)
        if (!has_sound_children(trees, row))
            return false;
    size_t reached = 0;
    for (size_t row = 0; row < count; row++) {
        const keel_node *node = &trees->nodes[row];
        if (!node->parent.bits && !node->previous_sibling.bits && !node->next_sibling.bits)
            reached += tree_size(trees, node);
    }
    return reached == count;
}

keel_status keel_check_forest(keel_list_view nodes, uint32_t *rows, size_t index_count,
                              keel_parser *in)
{
    for (size_t row = 0; row < nodes.count; row++)
        rows[keel_entity_index(nodes.keys[row])] = (uint32_t)row + 1;
    forest trees = {nodes.keys, (const keel_node *)nodes.values, rows, index_count};
    bool sound = is_forest(&trees, nodes.count);
    clear_rows(nodes, rows);
    return sound ? KEEL_OK : keel_parser_refuse(in, "the links of the hierarchy disagree");
}

static bool suits_role(const keel_image_storage *part)
{
    const keel_type *type = &part->record->type;
    keel_list_view rows = keel_list_span(&part->lists[KEEL_LIST_ROWS]);
    if (type->role == KEEL_ROLE_EVENT)
        return !rows.count && !part->tracking && !part->lists[KEEL_LIST_REMOVED].end &&
               !part->lists[KEEL_LIST_DELETED].end;
    if (keel_type_is_single(type) && rows.count && (rows.count > 1 || rows.keys[0].bits))
        return false;
    return !part->lists[KEEL_LIST_EVENTS].end;
}

static keel_status check_part(const keel_snapshot *image, const keel_image_storage *part,
                              uint32_t *seen, keel_parser *in)
{
    const keel_type *type = &part->record->type;
    if (!suits_role(part))
        return keel_parser_refuse(in, "%s has rows or logs that its role rules out", type->name);
    if (type->role != KEEL_ROLE_COMPONENT && type->role != KEEL_ROLE_LINK)
        return KEEL_OK;
    keel_list_view rows = keel_list_span(&part->lists[KEEL_LIST_ROWS]);
    for (size_t row = 0; row < rows.count; row++)
        if (!keel_entities_has(&image->entities, rows.keys[row]) ||
            seen[keel_entity_index(rows.keys[row])]++)
            return keel_parser_refuse(in, "row %zu of %s is for a dead or repeated entity", row,
                                      type->name);
    clear_rows(rows, seen);
    KEEL_TRY(keel_named_check_loaded(type, rows.values, rows.count, in));
    return keel_type_is_node(type) ? keel_check_forest(rows, seen, image->entities.slots.count, in)
                                   : KEEL_OK;
}

/* How many of the types in [first, end) of `a` are in [other_first, other_end) of `b`. */
static uint32_t count_common(const keel_group_image *a, uint32_t first, uint32_t end,
                             const keel_group_image *b, uint32_t other_first, uint32_t other_end)
{
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++)
        for (uint32_t j = other_first; j < other_end; j++)
            count += a->types[i] == b->types[j];
    return count;
}

/* Groups that own a common type must nest, and not be the same. */
static bool can_coexist(const keel_group_image *a, const keel_group_image *b)
{
    uint32_t owned = count_common(a, 0, a->owned_count, b, 0, b->owned_count);
    uint32_t common =
        owned + count_common(a, a->owned_count, a->type_count, b, b->owned_count, b->type_count);
    return !owned || (common == a->type_count) != (common == b->type_count);
}

keel_status keel_check_group_types(const keel_snapshot *image, const keel_group_image *group,
                                   keel_parser *in)
{
    const keel_type *const *types = group->types;
    bool sound =
        !count_common(group, 0, group->owned_count, group, group->owned_count, group->type_count);
    for (uint32_t i = 0; i < group->type_count; i++)
        sound = sound && types[i]->role == KEEL_ROLE_COMPONENT &&
                (!i || i == group->owned_count || strcmp(types[i - 1]->name, types[i]->name) < 0);
    for (size_t i = 0; i < image->groups.count; i++)
        sound = sound && can_coexist(group, &image->groups.items[i]);
    return sound ? KEEL_OK : keel_parser_refuse(in, "a group of %s cannot exist", types[0]->name);
}

static keel_list_view rows_of(const keel_snapshot *image, const keel_type *type)
{
    const keel_image_storage *part = keel_image_find(image, type);
    return part ? keel_list_span(&part->lists[KEEL_LIST_ROWS]) : (keel_list_view){0};
}

static bool has_members_in_front(const keel_snapshot *image, const keel_group_image *group,
                                 uint32_t *tally)
{
    keel_list_view first = rows_of(image, group->types[0]);
    bool sound = true;
    for (uint32_t i = 0; i < group->type_count; i++) {
        keel_list_view rows = rows_of(image, group->types[i]);
        bool owned = i < group->owned_count;
        if (owned && group->count)
            sound = sound && rows.count >= group->count && first.count >= group->count &&
                    memcmp(rows.keys, first.keys, group->count * sizeof *rows.keys) == 0;
        for (size_t row = 0; row < rows.count; row++)
            tally[keel_entity_index(rows.keys[row])] += owned ? 1 : KEEL_MAX_GROUP_TYPES + 1;
    }
    for (size_t row = 0; row < first.count; row++) {
        bool member = tally[keel_entity_index(first.keys[row])] == group->owned_count;
        sound = sound && member == (row < group->count);
    }
    for (uint32_t i = 0; i < group->type_count; i++)
        clear_rows(rows_of(image, group->types[i]), tally);
    return sound;
}

keel_status keel_check_image(const keel_snapshot *image, keel_parser *in)
{
    size_t count = image->entities.slots.count;
    uint32_t *by_index = KEEL_NEW(&image->allocator, uint32_t, count);
    if (!by_index)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < image->parts.count && in->status == KEEL_OK; i++)
        check_part(image, image->parts.items[i], by_index, in);
    for (size_t i = 0; i < image->groups.count && in->status == KEEL_OK; i++)
        if (!has_members_in_front(image, &image->groups.items[i], by_index))
            keel_parser_refuse(in, "the rows of %s are not in their group's order",
                               image->groups.items[i].types[0]->name);
    KEEL_FREE(&image->allocator, uint32_t, by_index, count);
    return in->status;
}
