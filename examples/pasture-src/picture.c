/* Drawing the field as a PNG image with a palette and no compression. */
#include "examples/support/example.h"
#include "model.h"

#include <stdlib.h>
#include <string.h>

enum {
    SOIL,
    GRASS,
    SHEEP,
    WOLF
};

static const uint8_t palette[] = {122, 96, 62, 62, 168, 66, 245, 245, 238, 190, 24, 24};

KEEL_VIEW(Ground, KEEL_READ(Cell, cell), KEEL_READ(Grass, grass));
KEEL_VIEW(Animals, KEEL_READ(Position, at));

static void put_number(uint8_t *bytes, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
}

static uint32_t add_to_crc(uint32_t crc, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return crc;
}

/* A failed write shows when the file is closed. */
static void write_chunk(FILE *file, const char *kind, const uint8_t *data, size_t size)
{
    uint8_t frame[12];
    put_number(frame, (uint32_t)size);
    memcpy(frame + 4, kind, 4);
    put_number(frame + 8, ~add_to_crc(add_to_crc(UINT32_MAX, frame + 4, 4), data, size));
    fwrite(frame, 1, 8, file);
    fwrite(data, 1, size, file);
    fwrite(frame + 8, 1, 4, file);
}

/* The image data is a zlib stream, with a stored block for each line. */
static void write_png(FILE *file, const uint8_t *pixels, uint32_t size)
{
    uint8_t header[13] = {[8] = 8, [9] = 3}; /* Eight bits a pixel, from a palette. */
    put_number(header, size);
    put_number(header + 4, size);
    fputs("\x89PNG\r\n\x1a\n", file);
    write_chunk(file, "IHDR", header, sizeof header);
    write_chunk(file, "PLTE", palette, sizeof palette);
    write_chunk(file, "IDAT", (const uint8_t[]){0x78, 0x01}, 2);
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    for (uint32_t y = 0; y < size; y++, pixels += size) {
        uint32_t length = size + 1; /* Each line starts with its filter, which is 0. */
        uint8_t start[] = {y + 1 == size,    (uint8_t)length,         (uint8_t)(length >> 8),
                           (uint8_t)~length, (uint8_t)(~length >> 8), 0};
        write_chunk(file, "IDAT", start, sizeof start);
        write_chunk(file, "IDAT", pixels, size);
        for (uint32_t x = 0; x < length; x++) {
            sum = (sum + (x ? pixels[x - 1] : 0)) % 65521;
            sum_of_sums = (sum_of_sums + sum) % 65521;
        }
    }
    put_number(header, sum_of_sums << 16 | sum);
    write_chunk(file, "IDAT", header, 4);
    write_chunk(file, "IEND", header, 0);
}

void pasture_draw(keel_world *world, const char *path)
{
    uint32_t size = KEEL_GET_UNIQUE(world, Field)->size;
    uint8_t *pixels = calloc(size, size);
    if (!pixels)
        example_fail("out of memory for the picture");
    KEEL_EACH_ROW(world, Ground, g, i)
        pixels[g.cell[i] % (size * size)] = g.grass[i] ? GRASS : SOIL;
    KEEL_EACH_ROW(world, Animals, a, i) {
        uint8_t *pixel = &pixels[a.at[i].y % size * size + a.at[i].x % size];
        if (*pixel != WOLF)
            *pixel = KEEL_HAS(world, a.entities[i], Wolf) ? WOLF : SHEEP;
    }
    example_check(keel_ctx_status(world));
    FILE *file = example_open(path, "wb");
    write_png(file, pixels, size);
    example_close(file, path);
    free(pixels);
}
