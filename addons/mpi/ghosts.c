/* Ghosts. A rebuild decides which ranks get copies of which entities, the sources, and finds the
 * sources' rows. A refresh then only gathers those rows and sends them, straight into the other
 * ranks' columns. */
#include "addons/mpi/exchange.h"
#include "addons/mpi/transfer.h"

#include <keel/entity.h>
#include <keel/storage.h>
#include <string.h>

typedef struct ghost_column {
    const keel_type *type;
    keel_buffer values;
    keel_buffer rows; /* Of uint32_t: where each source is in the type's storage. */
    uint64_t shape;   /* The storage's shape when `rows` were found. */
    bool rows_found;
} ghost_column;

typedef struct ghost_counts {
    size_t sent, received;
} ghost_counts;

/* Sources and ghosts are both grouped by rank, in the order of rank_at(). */
struct keel_ghost_set {
    keel_ghost_set *next;
    const keel_type *unique;
    size_t systems;           /* Rebuilds and refreshes. At 0, a new set may reuse `unique`. */
    keel_buffer sources;      /* Of keel_entity: this rank's, once for each copy. */
    keel_buffer next_sources; /* The same, while a rebuild may still fail. */
    keel_buffer owners;
    keel_buffer outbox;
    /* keel_mpi_traffic::collectives at the last rebuild, which is the same on all ranks. */
    uint64_t rebuilt;
    size_t column_count;
    ghost_column columns[KEEL_MAX_GHOST_TYPES];
    const void *shown[KEEL_MAX_GHOST_TYPES];
    ghost_counts counts[]; /* By rank. */
};

typedef struct ghost_exchange {
    keel_exchange exchange;
    keel_ghost_set *set;
    keel_mpi_ghosts_desc desc;            /* Of a rebuild. */
    bool refreshes[KEEL_MAX_GHOST_TYPES]; /* Of a refresh: which columns. */
} ghost_exchange;

/* This rank, then the others in order. */
static int rank_at(const keel_mpi *mpi, int position)
{
    return position == 0 ? mpi->rank : position - (position <= mpi->rank);
}

/* ---- Sending values ---- */

static keel_status find_rows(keel_ctx *ctx, const keel_exchange *exchange, ghost_column *column,
                             const keel_buffer *sources, const char *advice)
{
    const keel_entity *entities = sources->bytes;
    size_t count = sources->size / sizeof *entities;
    keel_column storage = keel_storage_column(ctx, column->type);
    if (column->rows_found && column->shape == storage.shape)
        return KEEL_OK;
    column->rows_found = false;
    KEEL_TRY(
        keel_buffer_reserve(&column->rows, &exchange->mpi->allocator, count, sizeof(uint32_t)));
    uint32_t *rows = column->rows.bytes;
    for (size_t i = 0, row = 0; i < count; i++, row++) {
        if (row >= storage.count || storage.entities[row].bits != entities[i].bits) {
            const char *value = keel_component_get(ctx, entities[i], column->type);
            if (!value)
                return keel_exchange_fail(
                    exchange, KEEL_ERROR_MISSING, "%s has no '%s' for its ghosts: %s",
                    keel_mpi_entity_text_of(ctx, entities[i]).text, column->type->name, advice);
            row = (size_t)(value - (const char *)storage.values) / column->type->size;
        }
        rows[i] = (uint32_t)row;
    }
    column->shape = storage.shape;
    column->rows_found = true;
    return KEEL_OK;
}

static void gather(unsigned char *to, const unsigned char *values, size_t size,
                   const uint32_t *rows, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && rows[end] == rows[end - 1] + 1;)
            end++;
        memcpy(to + first * size, values + rows[first] * size, (end - first) * size);
    }
}

/* This cannot fail on one rank alone, as the rows have been found and the buffers reserved. */
static keel_status send_column(keel_ctx *ctx, keel_mpi *mpi, const keel_ghost_set *set,
                               const ghost_column *column)
{
    const unsigned char *values = keel_storage_column(ctx, column->type).values;
    const uint32_t *rows = column->rows.bytes;
    unsigned char *ghosts = column->values.bytes, *outbox = set->outbox.bytes;
    size_t size = column->type->size;
    for (int position = 0; position < mpi->ranks; position++) {
        int rank = rank_at(mpi, position);
        ghost_counts counts = set->counts[rank];
        mpi->peers[rank].outgoing = (keel_byte_span){outbox, counts.sent * size};
        mpi->peers[rank].incoming = (keel_byte_span){ghosts, counts.received * size};
        if (counts.sent) {
            gather(position ? outbox : ghosts, values, size, rows, counts.sent);
            rows += counts.sent;
        }
        if (counts.sent && position)
            outbox += counts.sent * size;
        if (counts.received)
            ghosts += counts.received * size;
    }
    return keel_mpi_transfer(mpi);
}

static keel_status prepare_refresh(keel_ctx *ctx, const ghost_exchange *self)
{
    keel_ghost_set *set = self->set;
    for (size_t i = 0; i < set->column_count; i++)
        if (self->refreshes[i])
            KEEL_TRY(find_rows(ctx, &self->exchange, &set->columns[i], &set->sources,
                               "rebuild them after it dies, migrates or loses that type"));
    /* Marks the unique as modified, so that change tracking sees the refresh. */
    return keel_component_get_mutable(ctx, KEEL_NO_ENTITY, set->unique) ? KEEL_OK
                                                                        : keel_error_status();
}

static keel_status refresh(keel_ctx *ctx, const keel_exchange *exchange)
{
    const ghost_exchange *self = (const ghost_exchange *)exchange;
    /* A rank that has replaced its set since the last rebuild would expect other counts, so the
     * ranks compare when they rebuilt. */
    keel_mpi_sync_point point = exchange->point;
    keel_mpi_sync_point_hash(&point, self->set->rebuilt);
    KEEL_TRY(keel_mpi_sync(exchange->mpi, &point, prepare_refresh(ctx, self)));
    for (size_t i = 0; i < self->set->column_count; i++)
        if (self->refreshes[i])
            KEEL_TRY(send_column(ctx, exchange->mpi, self->set, &self->set->columns[i]));
    return KEEL_OK;
}

/* ---- Rebuilding ---- */

static keel_status choose(keel_ctx *ctx, const keel_exchange *exchange, const keel_chunk *chunk)
{
    const keel_mpi_ghosts_desc *desc = &((const ghost_exchange *)exchange)->desc;
    const keel_mpi *mpi = exchange->mpi;
    for (size_t row = 0; row < chunk->count; row++) {
        size_t count = desc->ranks_of(desc->user, chunk, row, mpi->ghost_ranks);
        if (count > (size_t)mpi->ranks)
            return keel_exchange_fail(exchange, KEEL_ERROR_ARGUMENT,
                                      "ranks_of returned %zu, but there are %d ranks", count,
                                      mpi->ranks);
        for (size_t i = 0; i < count; i++)
            KEEL_TRY(
                keel_exchange_choose(ctx, exchange, chunk->entities[row], mpi->ghost_ranks[i]));
    }
    return KEEL_OK;
}

static void forget_rows(keel_ghost_set *set)
{
    for (size_t i = 0; i < set->column_count; i++)
        set->columns[i].rows_found = false;
}

static keel_status list_sources(keel_ctx *ctx, const ghost_exchange *self)
{
    keel_mpi *mpi = self->exchange.mpi;
    keel_ghost_set *set = self->set;
    KEEL_TRY(keel_exchange_walk(ctx, &self->exchange, self->desc.view, choose));
    set->next_sources.size = 0;
    uint64_t leaving = 0;
    for (int position = 0; position < mpi->ranks; position++) {
        int rank = rank_at(mpi, position);
        const keel_buffer *chosen = &mpi->peers[rank].chosen;
        KEEL_TRY(
            keel_buffer_append(&set->next_sources, &mpi->allocator, chosen->bytes, chosen->size));
        mpi->sending[rank] = (keel_amount){chosen->size / sizeof(keel_entity), 0};
        leaving += position ? mpi->sending[rank].entities : 0;
    }
    forget_rows(set);
    for (size_t i = 0; i < set->column_count; i++) {
        ghost_column *column = &set->columns[i];
        KEEL_TRY(find_rows(ctx, &self->exchange, column, &set->next_sources,
                           "add that type to the view"));
        KEEL_TRY(keel_buffer_reserve(&set->outbox, &mpi->allocator, leaving, column->type->size));
    }
    return KEEL_OK;
}

/* Growing may move the old ghosts. The unique is pointed at them again, so they stay readable if
 * the rebuild fails. */
static keel_status make_room(keel_mpi *mpi, keel_ghost_set *set, keel_ghosts *shown)
{
    uint64_t count = 0;
    for (int rank = 0; rank < mpi->ranks; rank++)
        count += mpi->receiving[rank].entities;
    KEEL_TRY(keel_buffer_reserve(&set->owners, &mpi->allocator, count, sizeof(int)));
    shown->owners = set->owners.bytes;
    for (size_t i = 0; i < set->column_count; i++) {
        ghost_column *column = &set->columns[i];
        KEEL_TRY(keel_buffer_reserve(&column->values, &mpi->allocator, count, column->type->size));
        set->shown[i] = column->values.bytes;
    }
    return KEEL_OK;
}

static void commit(const keel_mpi *mpi, keel_ghost_set *set, keel_ghosts *shown)
{
    keel_buffer old_sources = set->sources;
    set->sources = set->next_sources;
    set->next_sources = old_sources;
    int *owners = set->owners.bytes;
    size_t count = 0;
    for (int position = 0; position < mpi->ranks; position++) {
        int rank = rank_at(mpi, position);
        set->counts[rank] = (ghost_counts){(size_t)mpi->sending[rank].entities,
                                           (size_t)mpi->receiving[rank].entities};
        for (size_t i = 0; i < set->counts[rank].received; i++)
            owners[count++] = rank;
    }
    set->rebuilt = mpi->traffic.collectives;
    set->owners.size = count * sizeof *owners;
    for (size_t i = 0; i < set->column_count; i++)
        set->columns[i].values.size = count * set->columns[i].type->size;
    *shown = (keel_ghosts){count, set->counts[mpi->rank].received, owners, set->shown};
}

static keel_status choose_ghosts(keel_ctx *ctx, const ghost_exchange *self)
{
    keel_mpi *mpi = self->exchange.mpi;
    const keel_mpi_sync_point *point = &self->exchange.point;
    keel_ghosts *shown = keel_component_get_mutable(ctx, KEEL_NO_ENTITY, self->set->unique);
    if (!shown)
        return keel_mpi_sync(mpi, point, keel_error_status());
    KEEL_TRY(keel_mpi_sync(mpi, point, list_sources(ctx, self)));
    KEEL_TRY(keel_mpi_share_amounts(mpi));
    KEEL_TRY(keel_mpi_sync(mpi, point, make_room(mpi, self->set, shown)));
    commit(mpi, self->set, shown);
    return KEEL_OK;
}

static keel_status rebuild(keel_ctx *ctx, const keel_exchange *exchange)
{
    const ghost_exchange *self = (const ghost_exchange *)exchange;
    keel_status status = choose_ghosts(ctx, self);
    if (status != KEEL_OK)
        forget_rows(self->set);
    for (size_t i = 0; status == KEEL_OK && i < self->set->column_count; i++)
        status = send_column(ctx, exchange->mpi, self->set, &self->set->columns[i]);
    return status;
}

/* ---- Adding the systems ---- */

static size_t set_size(const keel_mpi *mpi)
{
    return sizeof(keel_ghost_set) + (size_t)mpi->ranks * sizeof(ghost_counts);
}

static void destroy_set(keel_mpi *mpi, keel_ghost_set **slot)
{
    keel_ghost_set *set = *slot;
    *slot = set->next;
    for (size_t i = 0; i < set->column_count; i++) {
        keel_buffer_release(&set->columns[i].values, &mpi->allocator);
        keel_buffer_release(&set->columns[i].rows, &mpi->allocator);
    }
    keel_buffer_release(&set->sources, &mpi->allocator);
    keel_buffer_release(&set->next_sources, &mpi->allocator);
    keel_buffer_release(&set->owners, &mpi->allocator);
    keel_buffer_release(&set->outbox, &mpi->allocator);
    keel_mpi_release(&mpi->allocator, set, set_size(mpi));
}

void keel_ghost_sets_destroy(keel_mpi *mpi)
{
    while (mpi->ghost_sets)
        destroy_set(mpi, &mpi->ghost_sets);
}

/* The pointer in the list that points to the unique's set, or else the null pointer at the list's
 * end. */
static keel_ghost_set **find_set(keel_mpi *mpi, const keel_type *unique)
{
    keel_ghost_set **slot = &mpi->ghost_sets;
    while (*slot && (*slot)->unique != unique)
        slot = &(*slot)->next;
    return slot;
}

static void end_system(const keel_exchange *exchange)
{
    ((const ghost_exchange *)exchange)->set->systems--;
}

static keel_status add_system(keel_workload *workload, const char *name, ghost_exchange *self)
{
    keel_ghost_set *set = self->set;
    keel_use uses[KEEL_MAX_GHOST_TYPES + 3] = {{.kind = KEEL_USE_WRITE, .type = set->unique}};
    size_t use_count = 1;
    keel_mpi_sync_point_hash_type(&self->exchange.point, set->unique);
    for (size_t i = 0; i < set->column_count; i++) {
        if (!self->refreshes[i])
            continue;
        uses[use_count++] = (keel_use){.kind = KEEL_USE_READ, .type = set->columns[i].type};
        keel_mpi_sync_point_hash_type(&self->exchange.point, set->columns[i].type);
    }
    set->systems++;
    self->exchange.end = end_system;
    return keel_exchange_add(workload, name, &self->exchange, sizeof *self,
                             (keel_system_desc){.view = self->desc.view}, uses, use_count);
}

static keel_status describe_set(ghost_exchange *self)
{
    const keel_exchange *exchange = &self->exchange;
    keel_ghost_set *set = self->set;
    self->desc.view = keel_view_register(self->desc.view);
    set->unique = self->desc.view ? keel_type_register(self->desc.ghosts) : NULL;
    if (!set->unique)
        return keel_error_status();
    if (set->unique->role != KEEL_ROLE_UNIQUE || set->unique->size != sizeof(keel_ghosts) ||
        !(set->unique->flags & KEEL_TYPE_LOCAL))
        return keel_exchange_fail(exchange, KEEL_ERROR_TYPE,
                                  "'%s' was not declared with KEEL_GHOSTS", set->unique->name);
    const keel_ghost_set *earlier = *find_set(exchange->mpi, set->unique);
    if (earlier && earlier->systems)
        return keel_exchange_fail(
            exchange, KEEL_ERROR_CONFLICT,
            "'%s' already has systems: include their workload, or remove them", set->unique->name);
    for (size_t i = 0; self->desc.types[i]; i++) {
        if (i == KEEL_MAX_GHOST_TYPES)
            return keel_exchange_fail(exchange, KEEL_ERROR_LIMIT, "ghosts have at most %d types",
                                      KEEL_MAX_GHOST_TYPES);
        const keel_type *type = keel_exchange_plain_type(exchange, self->desc.types[i]);
        if (!type)
            return keel_error_status();
        if (type->role != KEEL_ROLE_COMPONENT)
            return keel_exchange_fail(exchange, KEEL_ERROR_TYPE, "'%s' is not a component",
                                      type->name);
        set->columns[set->column_count++] = (ghost_column){type, .values.align = type->align};
        self->refreshes[i] = true;
    }
    return KEEL_OK;
}

/* `columns` can be indexed even while there are no ghosts. */
static keel_status show_none(keel_world *world, const keel_type *unique)
{
    static const void *const no_columns[KEEL_MAX_GHOST_TYPES] = {0};
    return keel_component_set(world, KEEL_NO_ENTITY,
                              (keel_value){unique, &(keel_ghosts){.columns = no_columns}});
}

static keel_status add_rebuild(keel_mpi *mpi, keel_workload *workload, const char *name,
                               const keel_mpi_ghosts_desc *desc)
{
    KEEL_TRY(keel_exchange_check(mpi, workload));
    ghost_exchange self = {
        .exchange = {.mpi = mpi, keel_mpi_sync_point_named("ghosts", name), rebuild}};
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_mpi_ghosts_desc, user, &self.desc, desc));
    if (!self.desc.ghosts || !self.desc.view || !self.desc.ranks_of || !self.desc.types ||
        !self.desc.types[0])
        return keel_exchange_fail(&self.exchange, KEEL_ERROR_ARGUMENT,
                                  "it needs ghosts, a view, types and ranks_of");
    self.set = keel_mpi_allocate(&mpi->allocator, set_size(mpi));
    if (!self.set)
        return KEEL_ERROR_MEMORY;
    keel_status status = describe_set(&self);
    if (status == KEEL_OK)
        status = show_none(mpi->world, self.set->unique);
    if (status == KEEL_OK)
        status = add_system(workload, name, &self);
    if (status != KEEL_OK) {
        keel_mpi_release(&mpi->allocator, self.set, set_size(mpi));
        return status;
    }
    keel_ghost_set **earlier = find_set(mpi, self.set->unique);
    if (*earlier)
        destroy_set(mpi, earlier);
    self.set->next = mpi->ghost_sets;
    mpi->ghost_sets = self.set;
    return KEEL_OK;
}

keel_status keel_mpi_add_ghosts(keel_mpi *mpi, keel_workload *workload, const char *name,
                                const keel_mpi_ghosts_desc *desc)
{
    return keel_workload_set_error(workload, add_rebuild(mpi, workload, name, desc));
}

static keel_status choose_columns(ghost_exchange *self, const keel_type *type)
{
    type = keel_type_register(type);
    if (!type)
        return keel_error_status();
    bool found = false;
    for (size_t i = 0; i < self->set->column_count; i++)
        if (self->set->columns[i].type == type)
            found = self->refreshes[i] = true;
    return found ? KEEL_OK
                 : keel_exchange_fail(&self->exchange, KEEL_ERROR_MISSING,
                                      "'%s' is not among the types of '%s'", type->name,
                                      self->set->unique->name);
}

static keel_status add_refresh(keel_mpi *mpi, keel_workload *workload, const char *name,
                               const keel_type *ghosts, const keel_type *const *types)
{
    KEEL_TRY(keel_exchange_check(mpi, workload));
    ghost_exchange self = {
        .exchange = {.mpi = mpi, keel_mpi_sync_point_named("refresh", name), refresh}};
    ghosts = keel_type_register(ghosts);
    if (!ghosts)
        return keel_error_status();
    self.set = *find_set(mpi, ghosts);
    if (!self.set || !self.set->systems)
        return keel_exchange_fail(&self.exchange, KEEL_ERROR_MISSING,
                                  "call keel_mpi_add_ghosts() for '%s' first", ghosts->name);
    for (size_t i = 0; !types && i < self.set->column_count; i++)
        self.refreshes[i] = true;
    for (; types && *types; types++)
        KEEL_TRY(choose_columns(&self, *types));
    return add_system(workload, name, &self);
}

keel_status keel_mpi_add_refresh(keel_mpi *mpi, keel_workload *workload, const char *name,
                                 const keel_type *ghosts, const keel_type *const *types)
{
    return keel_workload_set_error(workload, add_refresh(mpi, workload, name, ghosts, types));
}
