/* Matching a window, which is up to 64 neighbouring entities, against a view, one term at a time,
 * and writing the result as chunks. Entity i of a window is bit i of each mask. */
#ifndef KEEL_SRC_VIEW_MATCH_H
#define KEEL_SRC_VIEW_MATCH_H

#include "storage/hiding.h"
#include "view/flagger.h"
#include "view/lead.h"

enum {
    KEEL_MATCH_ROWS = 64
};

/* A view, bound to the storages of one world and to one context. */
typedef struct keel_bound_view {
    const keel_view_record *view;
    keel_storage **storages; /* For each held term. */
    keel_flagger *flaggers;  /* For each term, if any is KEEL_TERM_WRITE_SOME. */
    uint64_t since;
    const keel_declared_access *declared; /* Has the inboxes that the view reads. */
} keel_bound_view;

typedef struct keel_match {
    const keel_entity *entities;
    size_t count;
    size_t first_row;         /* Of `entities` in their storage or list. */
    uint64_t aligned, absent; /* As in keel_lead. */
    uint64_t present;         /* Terms whose storage is known to have every entity. */
    /* Those of them whose rows are consecutive from their entry in `starts`. */
    uint64_t placed;
    keel_hiders hiders; /* The hiding types that may hide some of the entities. */
    bool unverified;    /* The handles may be stale. */
    uint64_t kept;      /* In: the entities to try. Out: those that match. */

    /* Entities whose row in some column does not follow that of the entity before. */
    uint64_t breaks;
    uint64_t scattered; /* Terms whose rows are in `rows`. The others' follow from `starts`. */
    uint32_t starts[KEEL_MAX_TERMS];
    uint32_t rows[KEEL_MAX_TERMS][KEEL_MATCH_ROWS];
} keel_match;

static inline uint64_t keel_low_bits(size_t count)
{
    return count < KEEL_MATCH_ROWS ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* The first set bit of a bit array in [at, end), or `end`. */
static inline size_t keel_bits_next(const uint64_t *words, size_t at, size_t end)
{
    for (; at < end; at = (at | (KEEL_WORD_BITS - 1)) + 1) {
        uint64_t bits = words[at / KEEL_WORD_BITS] >> at % KEEL_WORD_BITS;
        if (bits) {
            at += (size_t)__builtin_ctzll(bits);
            break;
        }
    }
    return at < end ? at : end;
}

void keel_match_terms(keel_match *match, const keel_bound_view *bound);

/* Matches up to 64 live entities, of which nothing else is known. */
void keel_match_entities(keel_match *match, const keel_bound_view *bound,
                         const keel_entity *entities, size_t count);

/* The matching entities that start a chunk. */
static inline uint64_t keel_match_chunk_starts(const keel_match *match)
{
    return match->kept & (~(match->kept << 1) | match->breaks);
}

/* Writes a chunk for each of keel_match_chunk_starts(). */
void keel_match_write_chunks(const keel_match *match, const keel_bound_view *bound,
                             unsigned char *chunks);

/* Writes one chunk for all `count` entities, however many. Each term is aligned, placed, absent or
 * needs no row. */
void keel_match_write_run(const keel_match *match, const keel_bound_view *bound,
                          unsigned char *chunk);

/* The row of a term's first entity in such a run. The term must not be on a unique. */
static inline uint32_t keel_match_run_start(const keel_match *match, size_t term)
{
    if (match->absent >> term & 1)
        return KEEL_NO_ROW;
    return match->aligned >> term & 1 ? (uint32_t)match->first_row : match->starts[term];
}

/* Chunks are read back as the user's struct, so they are touched only as bytes. */
static inline void keel_chunk_set_word(unsigned char *chunk, size_t word, const void *pointer)
{
    memcpy(chunk + word * sizeof pointer, &pointer, sizeof pointer);
}

static inline const unsigned char *keel_chunk_word(const unsigned char *chunk, size_t word)
{
    const unsigned char *pointer;
    memcpy(&pointer, chunk + word * sizeof pointer, sizeof pointer);
    return pointer;
}

/* Headers are copied field by field: loading the whole struct would stall on fields just stored. */
static inline keel_chunk keel_chunk_header(const unsigned char *chunk)
{
    size_t count, first_row;
    const keel_entity *entities;
    memcpy(&count, chunk + offsetof(keel_chunk, count), sizeof count);
    memcpy(&entities, chunk + offsetof(keel_chunk, entities), sizeof(const keel_entity *));
    memcpy(&first_row, chunk + offsetof(keel_chunk, first_row), sizeof first_row);
    return (keel_chunk){count, entities, first_row};
}

static inline void keel_chunk_write_header(unsigned char *at, size_t count,
                                           const keel_entity *entities, size_t first_row)
{
    memcpy(at + offsetof(keel_chunk, count), &count, sizeof count);
    memcpy(at + offsetof(keel_chunk, entities), &entities, sizeof(const keel_entity *));
    memcpy(at + offsetof(keel_chunk, first_row), &first_row, sizeof first_row);
}

/* Sets a chunk's header, and the headers of its nested views' chunks. */
KEEL_INLINE_ void keel_chunk_set_header(unsigned char *chunk, const keel_view_record *view,
                                        keel_chunk header)
{
    keel_chunk_write_header(chunk, header.count, header.entities, header.first_row);
    for (size_t i = 1; i < view->header_count; i++)
        keel_chunk_write_header(chunk + view->headers[i] * sizeof(void *), header.count,
                                header.entities, header.first_row);
}

static inline void keel_chunk_lengthen(unsigned char *chunk, const keel_view_record *view,
                                       size_t rows)
{
    keel_chunk header = keel_chunk_header(chunk);
    header.count += rows;
    keel_chunk_set_header(chunk, view, header);
}

#endif
