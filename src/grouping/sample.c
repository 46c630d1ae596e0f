/* A sample of entities, divided into classes type by type. */
#include "grouping/sample.h"

void keel_entity_sample_take(keel_entity_sample *sample, const keel_entities *table)
{
    /* Takes the first live entity of each range of indices. The search starts at a hashed offset,
     * so that a pattern in the order of spawning cannot bias the sample. */
    size_t stretch = (table->slots.count + KEEL_SAMPLED_ENTITIES - 1) / KEEL_SAMPLED_ENTITIES;
    sample->count = 0;
    sample->population = table->alive_count;
    for (size_t first = 0; first < table->slots.count; first += stretch) {
        size_t start = (size_t)((first * (uint64_t)0x9e3779b97f4a7c15U) >> 40);
        for (size_t i = 0; i < stretch; i++) {
            size_t index = first + (start + i) % stretch;
            if (index < table->slots.count && (table->slots.items[index].generation & 1)) {
                sample->classes[sample->count] = 0;
                sample->indices[sample->count++] = (uint32_t)index;
                break;
            }
        }
    }
}

/* Estimates the number of classes with Chao's bias-corrected estimator, which infers the unseen
 * classes from those seen once and twice. The unseen ones are scaled by the share of the population
 * that was not sampled. */
static uint64_t estimate(const keel_entity_sample *sample, const uint16_t *sizes, size_t seen)
{
    uint64_t once = 0, twice = 0;
    for (size_t i = 0; i < seen; i++) {
        once += sizes[i] == 1;
        twice += sizes[i] == 2;
    }
    if (!once)
        return seen;
    uint64_t unseen = once * (once - 1) / (2 * (twice + 1));
    return seen + unseen * (sample->population - sample->count) / sample->population;
}

bool keel_entity_sample_divide(keel_entity_sample *sample, const keel_storage *storage, size_t most)
{
    uint16_t halves[KEEL_SAMPLED_ENTITIES][2] = {{0}}; /* By class: its new classes, plus one. */
    uint16_t sizes[KEEL_SAMPLED_ENTITIES] = {0};
    uint16_t classes[KEEL_SAMPLED_ENTITIES];
    uint16_t seen = 0;
    for (size_t i = 0; i < sample->count; i++) {
        bool has =
            keel_storage_row_of_live(storage, (keel_entity){sample->indices[i]}) != KEEL_NO_ROW;
        uint16_t *half = &halves[sample->classes[i]][has];
        if (!*half)
            *half = ++seen;
        classes[i] = (uint16_t)(*half - 1);
        sizes[classes[i]]++;
    }
    if (estimate(sample, sizes, seen) > most)
        return false;
    memcpy(sample->classes, classes, sample->count * sizeof *classes);
    return true;
}
