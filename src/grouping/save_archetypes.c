/* Saving the archetypes and where their blocks are, so that later rows move as they would have.
 *
 * Reading checks only that every number is in range. The validator then compares a file's tables
 * with its rows. Tables that disagree, or name a type that the program lacks, are dropped: the rows
 * keep their order, and later runs arrange them anew. */
#include "grouping/choice.h"
#include "grouping/sections.h"
#include "storage/place.h"

static void write_numbers(keel_writer *out, const uint32_t *numbers, size_t count)
{
    unsigned char *room = keel_write_room(out, count * sizeof *numbers);
    if (room)
        keel_copy_little(room, numbers, count, sizeof *numbers);
}

/* The archetype's blocks are written from last to first. */
static void write_archetype(keel_writer *out, const keel_archetypes *all,
                            const keel_archetype *archetype)
{
    keel_write_u64(out, archetype->types);
    keel_write_u8(out, archetype->retired);
    keel_write_u32(out, (uint32_t)keel_archetype_count(all, archetype));
    for (uint32_t at = archetype->last_block; at; at = all->blocks.items[at].previous) {
        keel_write_u32(out, at);
        write_numbers(out, all->members.items + at * KEEL_BLOCK_ROWS, all->blocks.items[at].count);
    }
}

static void write_placement(keel_writer *out, const keel_placement *placement)
{
    keel_write_name(out, placement->storage->type->name);
    keel_write_u8(out, placement->complete);
    keel_write_u32(out, placement->intact);
    keel_write_u32(out, placement->pending);
    keel_write_u32(out, placement->compacted);
    keel_write_u64(out, placement->breaks_met);
    keel_write_u32(out, placement->full_count);
    write_numbers(out, placement->order.items, placement->full_count);
    for (uint32_t block = 1; placement->has_changed_members && block < placement->all->blocks.count;
         block++) {
        if (placement->blocks.items[block].changed) {
            keel_write_u32(out, block);
            keel_write_u32(out, placement->blocks.items[block].changed);
        }
    }
    keel_write_u32(out, 0);
}

static keel_status save(keel_state *state, keel_writer *out)
{
    keel_archetypes *all = state->archetypes;
    if (!all || !all->types)
        return KEEL_OK;
    keel_write_u64(out, all->types);
    keel_write_u64(out, all->waited);
    keel_write_u32(out, (uint32_t)all->blocks.count);
    keel_write_u32(out, (uint32_t)all->list.count);
    for (size_t i = 0; i < all->list.count; i++)
        write_archetype(out, all, &all->list.items[i]);
    for (uint32_t at = all->free_block; at; at = all->blocks.items[at].next)
        keel_write_u32(out, at);
    keel_write_u32(out, 0);
    for (uint64_t left = all->types; left;)
        write_placement(out, keel_placement_take(all, &left));
    return KEEL_OK;
}

static keel_status refuse(keel_parser *in)
{
    return keel_parser_refuse(in, "the archetypes are damaged");
}

/* Marks a block that no archetype or free list has claimed. claim_block() reads a block number, and
 * returns 0 unless that block is unclaimed. */
#define UNCLAIMED UINT32_MAX

static uint32_t claim_block(keel_parser *in, const keel_archetypes *all)
{
    uint32_t block = keel_parse_u32(in);
    return block < all->blocks.count && all->blocks.items[block].archetype == UNCLAIMED ? block : 0;
}

static keel_status read_members(keel_parser *in, keel_archetypes *all, uint32_t block)
{
    uint32_t count = all->blocks.items[block].count;
    uint32_t *members = all->members.items + block * KEEL_BLOCK_ROWS;
    const unsigned char *bytes = keel_parse_bytes(in, count * sizeof *members);
    if (!bytes)
        return in->status;
    keel_copy_little(members, bytes, count, sizeof *members);
    for (uint32_t i = 0; i < count; i++) {
        if (!members[i] || members[i] >= all->seats.count || all->seats.items[members[i]])
            return refuse(in);
        all->seats.items[members[i]] = block * KEEL_BLOCK_ROWS + i;
    }
    return KEEL_OK;
}

static keel_status read_archetype(keel_parser *in, keel_archetypes *all, uint64_t all_types)
{
    uint32_t number = (uint32_t)all->list.count++;
    keel_archetype *archetype = &all->list.items[number];
    *archetype = (keel_archetype){.types = keel_parse_u64(in)};
    archetype->retired = keel_parse_u8(in) != 0;
    if (archetype->types & ~all_types)
        return refuse(in);
    for (uint32_t left = keel_parse_u32(in), next = 0; left;) {
        uint32_t block = claim_block(in, all);
        uint32_t count = (left - 1) % KEEL_BLOCK_ROWS + 1;
        if (!block)
            return refuse(in);
        all->blocks.items[block] = (keel_block){.archetype = number, .count = count, .next = next};
        *(next ? &all->blocks.items[next].previous : &archetype->last_block) = block;
        KEEL_TRY(read_members(in, all, block));
        next = block;
        left -= count;
    }
    return in->status;
}

static keel_status read_blocks(keel_parser *in, keel_archetypes *all, uint64_t types,
                               size_t slot_count)
{
    uint32_t block_count = keel_parse_u32(in);
    uint32_t archetype_count = keel_parse_u32(in);
    /* Each takes at least four bytes of what is left. */
    if (!block_count || block_count > keel_parser_left(in) / 4 ||
        archetype_count > keel_parser_left(in) / 4)
        return refuse(in);
    KEEL_TRY(keel_archetypes_reserve_blocks(all, block_count));
    KEEL_TRY(keel_map_reserve(&all->by_types, all->allocator, archetype_count));
    if (!KEEL_ARRAY_RESERVE(all->allocator, &all->list, archetype_count) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->seats, keel_align_up(slot_count, KEEL_PAGE_ROWS)))
        return KEEL_ERROR_MEMORY;
    all->seats.count = keel_align_up(slot_count, KEEL_PAGE_ROWS);
    memset(all->seats.items, 0, all->seats.count * sizeof *all->seats.items);
    while (all->blocks.count < block_count)
        all->blocks.items[all->blocks.count++] = (keel_block){.archetype = UNCLAIMED};
    while (all->list.count < archetype_count)
        KEEL_TRY(read_archetype(in, all, types));
    keel_archetypes_index(all);
    for (uint32_t *link = &all->free_block; (*link = claim_block(in, all)) != 0;
         all->free_count++) {
        all->blocks.items[*link] = (keel_block){0};
        link = &all->blocks.items[*link].next;
    }
    for (uint32_t block = 1; block < block_count; block++)
        if (all->blocks.items[block].archetype == UNCLAIMED)
            return refuse(in);
    return in->status;
}

static keel_status read_placement(keel_parser *in, keel_placement *placement)
{
    const keel_archetypes *all = placement->all;
    placement->complete = keel_parse_u8(in) != 0;
    placement->intact = keel_parse_u32(in);
    placement->pending = keel_parse_u32(in);
    placement->compacted = keel_parse_u32(in);
    placement->breaks_met = keel_parse_u64(in);
    uint32_t full_count = keel_parse_u32(in);
    if (full_count >= all->blocks.count)
        return refuse(in);
    KEEL_TRY(keel_placement_reserve(placement, full_count));
    while (placement->full_count < full_count) {
        uint32_t block = keel_parse_u32(in);
        if (block >= all->blocks.count)
            return refuse(in);
        keel_placement_set_full(placement, placement->full_count++, block);
    }
    keel_placement_list_partial(placement);
    for (uint32_t block; (block = keel_parse_u32(in)) != 0;) {
        if (block >= all->blocks.count)
            return refuse(in);
        keel_placement_mark(placement, block, keel_parse_u32(in));
    }
    return in->status;
}

static bool is_among(const keel_archetypes *all, const keel_storage *storage)
{
    for (size_t i = 0; i < KEEL_MAX_ARRANGED_TYPES; i++)
        if (all->placements[i].storage == storage)
            return true;
    return false;
}

static keel_status prepare(keel_state *state, keel_saved_section *saved)
{
    keel_parser *in = &saved->in;
    keel_grouping *grouping = keel_grouping_find(state);
    if (grouping)
        grouping->incoming_is_usable = false;
    if (!keel_parser_left(in) || !state->options.auto_group)
        return KEEL_OK;
    grouping = keel_grouping_of(state);
    if (grouping && !grouping->incoming_archetypes)
        grouping->incoming_archetypes = keel_archetypes_create(&state->allocator);
    keel_archetypes *all = grouping ? grouping->incoming_archetypes : NULL;
    if (!all)
        return KEEL_ERROR_MEMORY;
    keel_archetypes_clear(all);
    uint64_t types = keel_parse_u64(in);
    all->waited = keel_parse_u64(in);
    KEEL_TRY(read_blocks(in, all, types, saved->slot_count));
    while (types) {
        keel_placement *placement = keel_placement_take(all, &types);
        keel_storage *storage;
        KEEL_TRY(keel_parse_component(state, saved, &storage));
        if (!storage || is_among(all, storage))
            return KEEL_OK;
        KEEL_TRY(keel_placement_open(placement, all, storage));
        KEEL_TRY(read_placement(in, placement));
    }
    grouping->incoming_is_usable = true;
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *saved)
{
    keel_grouping *grouping = keel_grouping_find(state);
    if (state->archetypes)
        keel_archetypes_clear(state->archetypes);
    if (!grouping || !grouping->incoming_is_usable)
        return;
    keel_archetypes *all = grouping->incoming_archetypes;
    grouping->incoming_archetypes = state->archetypes;
    state->archetypes = all;
    for (uint64_t left = all->types; left;) {
        keel_placement *placement = keel_placement_take(all, &left);
        keel_placement_attach(placement);
        /* Snapshots leave out groups with a local type, and such a group may own this storage
         * here. */
        if (!keel_storage_may_be_arranged(placement->storage))
            keel_storage_give_up_placement(placement->storage);
    }
    if (!saved->trusted && keel_archetypes_validate(all) != KEEL_OK)
        keel_archetypes_clear(all);
}

const keel_section keel_archetypes_section = {
    .name = "archetypes", .version = 1, .save = save, .prepare = prepare, .restore = restore};
