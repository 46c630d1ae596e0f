/* Platform: listing a search's neighbours in AVX2 or AVX-512, chosen at run time, with no branch
 * that depends on a distance. Other processors use the portable code in search.c. */
#include "grid/rows.h"

/* GCC for Windows does not align the stack for vectors of more than 16 bytes. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32) && !defined(KEEL_PORTABLE)

#include "base/error.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,popcnt")))
#define AVX512 __attribute__((target("avx512f,avx512vl,popcnt")))

/* The numbers of the set bits of a byte, from the lowest, in four bits each. */
#define PUSH(byte, bit, rest) ((rest) << 4 * ((byte) >> (bit)&1) | (bit) * ((byte) >> (bit)&1))
#define PLACES(b) \
    PUSH(b, 0,    \
         PUSH(b, 1, PUSH(b, 2, PUSH(b, 3, PUSH(b, 4, PUSH(b, 5, PUSH(b, 6, PUSH(b, 7, 0U))))))))
#define PLACES_4(b) PLACES(b), PLACES((b) + 1), PLACES((b) + 2), PLACES((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)

static const uint32_t places[256] = {PLACES_64(0U), PLACES_64(64U), PLACES_64(128U),
                                     PLACES_64(192U)};

enum {
    MOST_GROUPS = 128,
    BATCH = 64, /* Points whose groups are written at once. */
    BATCH_GROUPS = BATCH / KEEL_GRID_LANES
};

/* Candidates, in groups of KEEL_GRID_LANES consecutive sorted points. */
typedef struct group_list {
    uint32_t begins[MOST_GROUPS];
    uint8_t lanes[MOST_GROUPS]; /* A bit for each of a group's points that may be a neighbour. */
} group_list;

/* Writes the indexes of the neighbours among `count` groups, and returns how many they are. It may
 * write one index for every lane. */
typedef size_t (*filter_fn)(const keel_grid_search *query, group_list *groups, size_t count,
                            uint32_t *packed);

/* Calls a function with the axes that wrap as a constant. Wrapping another changes no result. */
#define WITH_WRAPS(function, query, ...)                     \
    ((query)->wraps == 0   ? function(query, 0, __VA_ARGS__) \
     : (query)->wraps == 1 ? function(query, 1, __VA_ARGS__) \
     : (query)->wraps == 2 ? function(query, 2, __VA_ARGS__) \
     : (query)->wraps == 4 ? function(query, 4, __VA_ARGS__) \
                           : function(query, 7, __VA_ARGS__))

typedef struct axis_lanes {
    const double *coordinates;
    __m256d centre, period;
} axis_lanes;

/* A bit for each of four points that is within the radius. The arithmetic is that of measure(). */
AVX2 KEEL_INLINE_ unsigned measure_four(const axis_lanes axes[3], unsigned wraps, __m256d limit,
                                        size_t begin)
{
    __m256d squares[3];
    KEEL_UNROLLED
    for (unsigned a = 0; a < 3; a++) {
        __m256d gap = axes[a].centre - _mm256_loadu_pd(axes[a].coordinates + begin);
        if (wraps >> a & 1) {
            gap = _mm256_andnot_pd(_mm256_set1_pd(-0.0), gap);
            gap = _mm256_min_pd(axes[a].period - gap, gap);
        }
        squares[a] = gap * gap;
    }
    return (unsigned)_mm256_movemask_pd(
        _mm256_cmp_pd(squares[0] + squares[1] + squares[2], limit, _CMP_LE_OQ));
}

/* Clears the lanes of the candidates that are beyond the radius. */
AVX2 KEEL_INLINE_ void measure_groups(const keel_grid_search *query, unsigned wraps,
                                      group_list *groups, size_t count)
{
    const keel_grid *grid = query->grid;
    axis_lanes axes[3];
    KEEL_UNROLLED
    for (unsigned a = 0; a < 3; a++)
        axes[a] = (axis_lanes){grid->coordinates[a].items, _mm256_set1_pd(query->centre[a]),
                               _mm256_set1_pd(grid->axes[a].period)};
    const __m256d limit = _mm256_set1_pd(query->radius_squared);
    for (size_t i = 0; i < count; i++) {
        size_t begin = groups->begins[i];
        groups->lanes[i] &= (uint8_t)(measure_four(axes, wraps, limit, begin) |
                                      measure_four(axes, wraps, limit, begin + 4) << 4);
    }
}

AVX2 KEEL_INLINE_ size_t pack_groups(const keel_grid_search *query, const group_list *groups,
                                     size_t count, uint32_t *packed)
{
    const __m256i skip = _mm256_set1_epi32((int)query->skip);
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    const uint32_t *all = query->grid->indexes.items;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        __m256i indexes = _mm256_loadu_si256((const __m256i_u *)(all + groups->begins[i]));
        unsigned skipped = (unsigned)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(indexes, skip));
        unsigned near = groups->lanes[i] & ~skipped;
        __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)places[near]), shifts);
        _mm256_storeu_si256((__m256i_u *)(packed + total),
                            _mm256_permutevar8x32_epi32(indexes, order));
        total += (size_t)__builtin_popcount(near);
    }
    return total;
}

/* The processor overlaps the iterations of two short loops better than those of one long loop. */
AVX2 static size_t filter_avx2(const keel_grid_search *query, group_list *groups, size_t count,
                               uint32_t *packed)
{
    WITH_WRAPS(measure_groups, query, groups, count);
    return pack_groups(query, groups, count, packed);
}

AVX512 KEEL_INLINE_ size_t filter_eights(const keel_grid_search *query, unsigned wraps,
                                         const group_list *groups, size_t count, uint32_t *packed)
{
    /* Stores of vectors may alias anything, so what the loop reads is copied first. */
    const keel_grid *grid = query->grid;
    const double *coordinates[3];
    __m512d centres[3], periods[3];
    KEEL_UNROLLED
    for (unsigned a = 0; a < 3; a++) {
        coordinates[a] = grid->coordinates[a].items;
        centres[a] = _mm512_set1_pd(query->centre[a]);
        periods[a] = _mm512_set1_pd(grid->axes[a].period);
    }
    const __m512d limit = _mm512_set1_pd(query->radius_squared);
    const __m256i skip = _mm256_set1_epi32((int)query->skip);
    const uint32_t *all = grid->indexes.items;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t begin = groups->begins[i];
        __m512d squares[3];
        KEEL_UNROLLED
        for (unsigned a = 0; a < 3; a++) {
            __m512d gap = centres[a] - _mm512_loadu_pd(coordinates[a] + begin);
            if (wraps >> a & 1) {
                gap = _mm512_abs_pd(gap);
                gap = _mm512_min_pd(periods[a] - gap, gap);
            }
            squares[a] = gap * gap;
        }
        __m256i indexes = _mm256_loadu_si256((const __m256i_u *)(all + begin));
        __mmask8 near = _mm256_mask_cmpneq_epi32_mask(groups->lanes[i], indexes, skip);
        near =
            _mm512_mask_cmp_pd_mask(near, squares[0] + squares[1] + squares[2], limit, _CMP_LE_OQ);
        _mm256_storeu_si256((__m256i_u *)(packed + total),
                            _mm256_maskz_compress_epi32(near, indexes));
        total += (size_t)__builtin_popcount(near);
    }
    return total;
}

AVX512 static size_t filter_avx512(const keel_grid_search *query, group_list *groups, size_t count,
                                   uint32_t *packed)
{
    return WITH_WRAPS(filter_eights, query, groups, count, packed);
}

KEEL_OUT_OF_LINE static void list_groups(const keel_grid_search *query, filter_fn filter,
                                         group_list *groups, size_t count, keel_grid_listing *list)
{
    uint32_t packed[MOST_GROUPS * KEEL_GRID_LANES];
    size_t total = filter(query, groups, count, packed);
    if (list->count < list->capacity) {
        size_t room = list->capacity - list->count;
        memcpy(list->found + list->count, packed, (total < room ? total : room) * sizeof *packed);
    }
    list->count += total;
}

/* Adds a span's groups to `count` others, and returns the new count. It always writes a whole
 * batch, and counts only the groups that it needs, as a loop over only those would be
 * mispredicted. */
AVX2 KEEL_INLINE_ size_t add_span(const keel_grid_search *query, filter_fn filter,
                                  keel_grid_span span, group_list *groups, size_t count,
                                  keel_grid_listing *list)
{
    const __m256i offsets = _mm256_setr_epi32(0, 8, 16, 24, 32, 40, 48, 56);
    do {
        if (!KEEL_LIKELY_(count + BATCH_GROUPS <= MOST_GROUPS)) {
            list_groups(query, filter, groups, count, list);
            count = 0;
        }
        uint32_t points = span.end - span.begin < BATCH ? span.end - span.begin : BATCH;
        uint64_t lanes = UINT64_MAX >> (BATCH - points) % BATCH;
        _mm256_storeu_si256((__m256i_u *)(groups->begins + count),
                            _mm256_add_epi32(_mm256_set1_epi32((int)span.begin), offsets));
        memcpy(groups->lanes + count, &lanes, sizeof lanes);
        count += (points + KEEL_GRID_LANES - 1) / KEEL_GRID_LANES;
        span.begin += points;
    } while (span.begin < span.end);
    return count;
}

AVX2 static void list_neighbours(const keel_grid_search *query, filter_fn filter,
                                 keel_grid_listing *list)
{
    keel_grid_chords chords;
    keel_grid_chords_make(query, &chords);
    group_list groups;
    size_t count = 0;
    for (uint32_t z = 0; z < query->width[2]; z++) {
        keel_grid_rows rows = keel_grid_rows_start(query, &chords, z);
        for (uint32_t left = query->width[1]; left; left--) {
            keel_grid_span spans[2];
            keel_grid_rows_next(&rows, spans);
            count = add_span(query, filter, spans[0], &groups, count, list);
            if (spans[1].end)
                count = add_span(query, filter, spans[1], &groups, count, list);
        }
    }
    list_groups(query, filter, &groups, count, list);
}

static void list_avx2(const keel_grid_search *query, keel_grid_listing *list)
{
    list_neighbours(query, filter_avx2, list);
}

static void list_avx512(const keel_grid_search *query, keel_grid_listing *list)
{
    list_neighbours(query, filter_avx512, list);
}

keel_grid_list_fn keel_grid_kernel_get(size_t rank)
{
    size_t count = __builtin_cpu_supports("avx2") ? 1 + !!__builtin_cpu_supports("avx512vl") : 0;
    return rank >= count ? NULL : rank + 1 == count ? list_avx2 : list_avx512;
}

#else

keel_grid_list_fn keel_grid_kernel_get(size_t rank)
{
    (void)rank;
    return NULL;
}

#endif
