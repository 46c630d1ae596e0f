/* The cells of a lattice and their neighbourhoods. A neighbourhood is one run of cells in each row
 * along x, so its shape comes down to where that run starts and ends. */
#include "base/error.h"

#include <keel/lattice.h>
#include <math.h>

/* A lattice that has been checked, with no size of 0. */
typedef struct box {
    uint32_t size[3], count;
    const bool *periodic;
} box;

/* Offsets along an axis, ends included. It is empty if `low` is above `high`. */
typedef struct run {
    int64_t low, high;
} run;

KEEL_INLINE_ keel_status read_box(box *cells, const keel_lattice *lattice)
{
    if (!lattice || !lattice->size[0])
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a lattice needs at least one cell along x");
    uint64_t count = 1;
    for (unsigned a = 0; a < 3; a++) {
        cells->size[a] = lattice->size[a] ? lattice->size[a] : 1;
        count *= cells->size[a];
        if (count > KEEL_MAX_LATTICE_CELLS)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "a lattice has at most %d cells",
                             KEEL_MAX_LATTICE_CELLS);
    }
    cells->count = (uint32_t)count;
    cells->periodic = lattice->periodic;
    return KEEL_OK;
}

size_t keel_lattice_count(const keel_lattice *lattice)
{
    box cells;
    return read_box(&cells, lattice) == KEEL_OK ? cells.count : 0;
}

static uint32_t wrap(int64_t coordinate, uint32_t size)
{
    if (coordinate >= 0 && coordinate < size)
        return (uint32_t)coordinate;
    coordinate %= size; /* NOLINT(clang-analyzer-core.DivideZero): a box has no size of 0. */
    return (uint32_t)(coordinate < 0 ? coordinate + size : coordinate);
}

uint32_t keel_lattice_cell(const keel_lattice *lattice, int64_t x, int64_t y, int64_t z)
{
    box cells;
    if (read_box(&cells, lattice) != KEEL_OK)
        return KEEL_NO_CELL;
    const int64_t position[3] = {x, y, z};
    uint32_t cell = 0;
    for (unsigned a = 3; a-- > 0;) {
        uint32_t wrapped = wrap(position[a], cells.size[a]);
        if (wrapped != position[a] && !cells.periodic[a])
            return KEEL_NO_CELL;
        cell = cell * cells.size[a] + wrapped;
    }
    return cell;
}

KEEL_INLINE_ keel_status locate(const box *cells, uint32_t cell, uint32_t position[3])
{
    if (cell >= cells->count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a lattice of %lu cells has no cell %lu",
                         (unsigned long)cells->count, (unsigned long)cell);
    uint32_t row = cell / cells->size[0];
    position[0] = cell % cells->size[0];
    position[1] = row < cells->size[1] ? row : row % cells->size[1];
    position[2] = row < cells->size[1] ? 0 : row / cells->size[1];
    return KEEL_OK;
}

keel_status keel_lattice_locate(const keel_lattice *lattice, uint32_t cell, uint32_t position[3])
{
    box cells;
    KEEL_TRY(read_box(&cells, lattice));
    if (!position)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "keel_lattice_locate needs a place for the position");
    return locate(&cells, cell, position);
}

/* Keeps the offsets from `at` that stay in the box, and one image of each cell: the nearest. */
KEEL_INLINE_ run clip(run offsets, const box *cells, unsigned axis, int64_t at)
{
    int64_t size = cells->size[axis];
    if (cells->periodic[axis])
        return offsets.high - offsets.low < size ? offsets : (run){-((size - 1) / 2), size / 2};
    return (run){offsets.low > -at ? offsets.low : -at,
                 offsets.high < size - 1 - at ? offsets.high : size - 1 - at};
}

static int64_t whole_root(uint64_t square)
{
    uint64_t root = (uint64_t)fmin(sqrt((double)square), UINT32_MAX);
    return (int64_t)(root - (root * root > square));
}

/* The offsets along x in the row that is `rows` and `planes` away, in either direction. */
KEEL_INLINE_ run row_of(keel_neighbourhood shape, int64_t radius, int64_t rows, int64_t planes,
                        uint32_t y)
{
    int64_t half = radius;
    if (shape == KEEL_HEXAGONAL) {
        int64_t low = (rows + (y & 1)) / 2 - radius;
        return (run){low, low + 2 * radius - rows};
    }
    if (shape == KEEL_VON_NEUMANN) {
        half -= rows + planes;
    } else if (shape == KEEL_EUCLIDEAN) {
        uint64_t whole = (uint64_t)radius * (uint64_t)radius;
        uint64_t used = (uint64_t)(rows * rows + planes * planes);
        half = used > whole ? -1 : whole_root(whole - used);
    }
    return (run){-half, half};
}

static keel_status check_shape(const box *cells, keel_neighbourhood shape)
{
    if ((unsigned)shape > KEEL_HEXAGONAL)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%d is not a keel_neighbourhood", (int)shape);
    if (shape == KEEL_HEXAGONAL &&
        (cells->size[2] > 1 || (cells->periodic[1] && cells->size[1] % 2)))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "hexagonal neighbours need a lattice in a plane, "
                                              "with an even number of rows if y is periodic");
    return KEEL_OK;
}

keel_status keel_lattice_find(const keel_lattice *lattice, uint32_t cell,
                              keel_neighbourhood neighbourhood, uint32_t radius, uint32_t *found,
                              size_t capacity, size_t *count)
{
    box cells;
    uint32_t at[3];
    KEEL_TRY(read_box(&cells, lattice));
    KEEL_TRY(locate(&cells, cell, at));
    KEEL_TRY(check_shape(&cells, neighbourhood));
    if (!count || (!found && capacity > 0))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "keel_lattice_find needs places for its list and count");
    const run reach = {-(int64_t)radius, radius};
    const run planes = clip(reach, &cells, 2, at[2]), rows = clip(reach, &cells, 1, at[1]);
    const uint32_t width = cells.size[0];
    size_t total = 0;
    for (int64_t dz = planes.low; dz <= planes.high; dz++)
        for (int64_t dy = rows.low; dy <= rows.high; dy++) {
            run row = row_of(neighbourhood, radius, dy < 0 ? -dy : dy, dz < 0 ? -dz : dz, at[1]);
            row = clip(row, &cells, 0, at[0]);
            uint32_t first = width * (wrap(at[1] + dy, cells.size[1]) +
                                      cells.size[1] * wrap(at[2] + dz, cells.size[2]));
            uint32_t x = wrap(at[0] + row.low, width);
            for (int64_t dx = row.low; dx <= row.high; dx++, x = x + 1 < width ? x + 1 : 0) {
                if (first + x == cell)
                    continue;
                if (total < capacity)
                    found[total] = first + x;
                total++;
            }
        }
    *count = total;
    return KEEL_OK;
}
