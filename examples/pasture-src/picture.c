/* Drawing the field as a PNG image. Keel itself does not need stb, so a build may lack it. */
#include "examples/support/example.h"
#include "model.h"

#if __has_include(<stb/stb_image_write.h>)

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>
#include <stdlib.h>

typedef struct colour {
    uint8_t red, green, blue;
} colour;

static const colour SOIL = {122, 96, 62}, GRASS = {62, 168, 66};
static const colour SHEEP = {245, 245, 238}, WOLF = {190, 24, 24};

KEEL_VIEW(Ground, KEEL_READ(Cell, cell), KEEL_READ(Grass, grass));
KEEL_VIEW(SheepPlaces, KEEL_READ(Position, at), KEEL_WITHOUT(Wolf));
KEEL_VIEW(WolfPlaces, KEEL_READ(Position, at), KEEL_WITH(Wolf));

/* A failed write is reported when the file is closed. */
static void write_bytes(void *file, void *bytes, int size)
{
    fwrite(bytes, 1, (size_t)size, file);
}

/* Coordinates are wrapped, because those of a loaded world could lie outside the field. */
static size_t pixel_of(Position at, uint32_t size)
{
    return at.y % size * size + at.x % size;
}

void pasture_need_pictures(void)
{
}

void pasture_draw(keel_world *world, const char *path)
{
    uint32_t size = KEEL_GET_UNIQUE(world, Field)->size;
    colour *pixels = calloc(size, size * sizeof *pixels);
    if (!pixels)
        example_fail("out of memory for the picture");
    KEEL_EACH_ROW(world, Ground, g, i)
        pixels[g.cell[i] % (size * size)] = g.grass[i] ? GRASS : SOIL;
    KEEL_EACH_ROW(world, SheepPlaces, sheep, i)
        pixels[pixel_of(sheep.at[i], size)] = SHEEP;
    KEEL_EACH_ROW(world, WolfPlaces, wolves, i)
        pixels[pixel_of(wolves.at[i], size)] = WOLF;
    example_check(keel_ctx_status(world));

    FILE *file = example_open(path, "wb");
    if (!stbi_write_png_to_func(write_bytes, file, (int)size, (int)size, sizeof *pixels, pixels, 0))
        example_fail("out of memory for the picture");
    example_close(file, path);
    free(pixels);
}

#else

void pasture_need_pictures(void)
{
    example_refuse("--picture needs stb: install libstb-dev, then run make clean and make");
}

void pasture_draw(keel_world *world, const char *path)
{
    (void)world, (void)path;
    pasture_need_pictures();
}

#endif
