/* libFuzzer's entry point for the CSV reader. A refusal must load nothing, and what loads must be
 * the same again after it is written and read back. The first byte chooses the options. */
#include <keel/keel.h>
#include <stdlib.h>
#include <string.h>

/* Names of one letter, which a fuzzer finds at once. */
typedef int16_t R;
KEEL_COMPONENT(R);
typedef struct Mixed {
    double d;
    float f;
    uint64_t u;
    int64_t i;
    uint8_t a[2];
    bool b;
    char c;
    char t[12];
    keel_entity e;
} Mixed;
KEEL_COMPONENT(Mixed, d, f, u, i, a, b, c, t, e);
KEEL_KIND(Strict, KEEL_REQUIRED(R), KEEL_DEFAULT(Mixed));
KEEL_KIND(Lenient, KEEL_DEFAULT(R), KEEL_DEFAULT(Mixed));
KEEL_VIEW(Loaded, KEEL_READ(R, r), KEEL_READ(Mixed, mixed));

typedef struct text {
    char *bytes;
    size_t size;
} text;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static keel_status append(void *user, const void *bytes, size_t size)
{
    text *out = user;
    out->bytes = realloc(out->bytes, out->size + size);
    require(out->bytes);
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
    return KEEL_OK;
}

/* Loads into a new world, and writes that as `out`. Returns the world's hash, or 0 if refused. */
static uint64_t load_and_write(const keel_kind *kind, const keel_csv_load_desc *desc,
                               keel_csv_writer_desc form, text *out)
{
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 1});
    keel_csv_outcome outcome;
    uint64_t hash = 0;
    keel_status status = keel_csv_load(world, kind, desc, &outcome);
    require(keel_entity_count(world) == outcome.rows);
    if (status == KEEL_OK) {
        form.write = append;
        form.user = out;
        keel_csv_writer *writer = keel_csv_writer_open(&form);
        keel_csv_write_view(writer, world, KEEL_VIEW_OF(Loaded), NULL, 0);
        require(keel_csv_writer_close(writer) == KEEL_OK &&
                keel_world_hash(world, &hash) == KEEL_OK);
    } else {
        require(status == KEEL_ERROR_FORMAT && !outcome.rows && keel_error_message()[0]);
    }
    require(keel_world_destroy(world) == KEEL_OK);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"x", "=y", "z z"};
    if (!size)
        return 0;
    unsigned options = data[0];
    const keel_kind *kind = options & 1 ? KEEL_KIND_OF(Strict) : KEEL_KIND_OF(Lenient);
    const keel_csv_labels labels = {KEEL_TYPE(R), NULL, names, 3};
    keel_csv_load_desc desc = {.bytes = data + 1,
                               .size = size - 1,
                               .labels = &labels,
                               .label_count = 1,
                               .encoding = options & 2 ? KEEL_CSV_WINDOWS_1252 : KEEL_CSV_UNICODE,
                               .extras = (keel_csv_extras)((options >> 2 & 3) % 3),
                               .decimal = "\0.,"[options >> 4 & 3]};
    keel_csv_writer_desc form = {.delimiter = ",;\t|"[options >> 6],
                                 .decimal = options & 2 ? ',' : '.',
                                 .labels = &labels,
                                 .label_count = 1};
    text first = {0};
    text second = {0};
    uint64_t hash = load_and_write(kind, &desc, form, &first);
    if (hash) {
        desc = (keel_csv_load_desc){.bytes = first.bytes,
                                    .size = first.size,
                                    .decimal = form.decimal,
                                    .labels = &labels,
                                    .label_count = 1};
        require(load_and_write(kind, &desc, form, &second) == hash);
    }
    free(first.bytes);
    free(second.bytes);
    return 0;
}
