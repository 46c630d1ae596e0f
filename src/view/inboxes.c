/* Matching inbox terms: reading each row's address, and finding its events in the system's
 * inbox. */
#include "view/inboxes.h"

#include "event/subscription.h"

enum {
    /* Finding an address's row costs about as much as trying this many rows. */
    ROWS_PER_MARKED_EVENT = 8
};

/* The subscription exists, since a loop is created only for a context that has it. */
static keel_subscription *subscription_of(const keel_declared_access *declared,
                                          const keel_inbox_column *column)
{
    keel_subscription *const *subscription = declared->subscriptions.items;
    while ((*subscription)->storage->type != column->type)
        subscription++;
    return *subscription;
}

/* Converts keys to uint64_t as C does for the argument of KEEL_SEND_KEY. */
#define READ_KEYS(Type)                                    \
    for (size_t i = 0; i < count; i++) {                   \
        Type key;                                          \
        memcpy(&key, values + i * sizeof key, sizeof key); \
        keys[i].bits = (uint64_t)key;                      \
    }                                                      \
    return

static void read_keys(keel_scalar scalar, const unsigned char *values, size_t count,
                      keel_entity *restrict keys)
{
    switch (scalar) {
    case KEEL_SCALAR_I8:
        READ_KEYS(int8_t); /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
    case KEEL_SCALAR_I16:
        READ_KEYS(int16_t);
    case KEEL_SCALAR_I32:
        READ_KEYS(int32_t);
    case KEEL_SCALAR_U8:
        READ_KEYS(uint8_t);
    case KEEL_SCALAR_U16:
        READ_KEYS(uint16_t);
    case KEEL_SCALAR_U32:
        READ_KEYS(uint32_t);
    default:
        READ_KEYS(uint64_t);
    }
}

static uint64_t having_events(const keel_inbox *inbox, const keel_entity *keys, size_t count,
                              uint64_t kept)
{
    uint64_t found = 0;
    if (inbox->direct && kept == keel_low_bits(count)) {
        for (size_t i = count; i--;)
            found = found << 1 | (keel_inbox_find_direct(inbox, keys[i].bits).count != 0);
        return found;
    }
    for (; kept; kept &= kept - 1) {
        int i = __builtin_ctzll(kept);
        found |= (uint64_t)(keel_inbox_find(inbox, keys[i].bits).count != 0) << i;
    }
    return found;
}

static void read_window_keys(const keel_match *match, const keel_bound_view *bound,
                             const keel_inbox_column *column, keel_entity *keys)
{
    size_t term = column->key_term;
    const keel_storage *storage = bound->storages[term];
    if (!(match->scattered >> term & 1)) {
        read_keys(column->key, keel_storage_value(storage, match->starts[term]), match->count,
                  keys);
        return;
    }
    for (uint64_t left = match->kept; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        read_keys(column->key, keel_storage_value(storage, match->rows[term][i]), 1, &keys[i]);
    }
}

void keel_match_inboxes(keel_match *match, const keel_bound_view *bound)
{
    for (size_t i = 0; i < bound->view->inbox_count && match->kept; i++) {
        const keel_inbox_column *column = &bound->view->inboxes[i];
        if (!column->required)
            continue;
        keel_entity keys[KEEL_MATCH_ROWS];
        if (column->key)
            read_window_keys(match, bound, column, keys);
        match->kept =
            having_events(subscription_of(bound->declared, column)->inbox,
                          column->key ? keys : match->entities, match->count, match->kept);
    }
}

/* Whether the keys count up by one within a direct inbox, as cells' and new entities' do. */
static bool are_neighbours(const keel_inbox *inbox, const keel_entity *keys, size_t count)
{
    uint64_t bucket = keys[0].bits - inbox->first_key;
    if (!inbox->direct || bucket >= inbox->bucket_count || count > inbox->bucket_count - bucket)
        return false;
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= keys[i].bits ^ (keys[0].bits + i);
    return !differences;
}

static void point_to_events(const keel_inbox *inbox, const keel_entity *keys, size_t count,
                            keel_inbox_events *restrict cells)
{
    /* An empty inbox has no buffer, but `events` must not be null. */
    static const max_align_t nothing;
    const unsigned char *values =
        inbox->sorted.values ? inbox->sorted.values : (const unsigned char *)&nothing;
    uint32_t size = (uint32_t)inbox->sorted.size;
    if (are_neighbours(inbox, keys, count)) {
        const uint32_t *starts = inbox->starts.items + (keys[0].bits - inbox->first_key);
        for (size_t i = 0; i < count; i++)
            cells[i] =
                (keel_inbox_events){values + (size_t)starts[i] * size, starts[i + 1] - starts[i]};
        return;
    }
    for (size_t i = 0; inbox->direct && i < count; i++) {
        keel_inbox_run run = keel_inbox_find_direct(inbox, keys[i].bits);
        cells[i] = (keel_inbox_events){values + (size_t)run.first * size, run.count};
    }
    for (size_t i = 0; !inbox->direct && i < count; i++) {
        keel_inbox_run run = keel_inbox_find(inbox, keys[i].bits);
        cells[i] = (keel_inbox_events){values + (size_t)run.first * size, run.count};
    }
}

void keel_chunks_fill_inboxes(const keel_bound_view *bound, unsigned char *chunks, size_t count,
                              keel_inbox_events *cells)
{
    const keel_view_record *view = bound->view;
    for (const keel_inbox_column *column = view->inboxes;
         column < view->inboxes + view->inbox_count; column++) {
        const keel_inbox *inbox = subscription_of(bound->declared, column)->inbox;
        for (unsigned char *chunk = chunks; chunk < chunks + count * view->chunk_size;
             chunk += view->chunk_size) {
            keel_chunk header = keel_chunk_header(chunk);
            keel_chunk_set_word(chunk, column->word, cells);
            for (size_t row = 0; column->key && row < header.count; row += KEEL_MATCH_ROWS) {
                keel_entity keys[KEEL_MATCH_ROWS];
                size_t rows =
                    header.count - row < KEEL_MATCH_ROWS ? header.count - row : KEEL_MATCH_ROWS;
                const unsigned char *values =
                    keel_chunk_word(chunk, view->terms[column->key_term].word);
                read_keys(column->key, values + row * KEEL_SCALAR_SIZE(column->key), rows, keys);
                point_to_events(inbox, keys, rows, cells + row);
            }
            if (!column->key)
                point_to_events(inbox, header.entities, header.count, cells);
            cells += header.count;
        }
    }
}

void keel_lead_mark_recipients(keel_lead *lead, const keel_view_record *view,
                               keel_storage *const *storages, const keel_declared_access *declared)
{
    keel_subscription *fewest = NULL;
    for (size_t i = 0; !lead->list && i < view->inbox_count; i++) {
        keel_subscription *own = subscription_of(declared, &view->inboxes[i]);
        if (view->inboxes[i].required && !view->inboxes[i].key &&
            (!own->recipients_view || own->recipients_view == &view->view) &&
            (!fewest || own->inbox->sorted.end < fewest->inbox->sorted.end))
            fewest = own;
    }
    if (!fewest || fewest->inbox->sorted.end >= lead->count / ROWS_PER_MARKED_EVENT)
        return;
    /* Without the memory, the join finds the same rows by trying each. */
    size_t words = lead->count / KEEL_WORD_BITS + 2;
    if (!KEEL_ARRAY_RESERVE(fewest->storage->allocator, &fewest->recipients, words))
        return;
    uint64_t *recipients = memset(fewest->recipients.items, 0, words * sizeof *recipients);
    const keel_channel *events = &fewest->inbox->sorted;
    for (size_t i = 0; i < events->end; i++) {
        size_t position = keel_lead_position(lead, storages, events->keys[i]);
        if (position != SIZE_MAX)
            recipients[position / KEEL_WORD_BITS] |= (uint64_t)1 << position % KEEL_WORD_BITS;
    }
    fewest->recipients_view = &view->view;
    lead->recipients = recipients;
}
