/* Estimating how many archetypes some types would make, from a sample of the entities. */
#ifndef KEEL_SRC_GROUPING_SAMPLE_H
#define KEEL_SRC_GROUPING_SAMPLE_H

#include "storage/storage.h"

enum {
    KEEL_SAMPLED_ENTITIES = 1024
};

typedef struct keel_entity_sample {
    size_t count, population;
    uint32_t indices[KEEL_SAMPLED_ENTITIES];
    uint16_t classes[KEEL_SAMPLED_ENTITIES]; /* Equal for entities that no type has told apart. */
} keel_entity_sample;

/* Picks live entities by their indices alone, and puts them in one class. */
void keel_entity_sample_take(keel_entity_sample *sample, const keel_entities *table);

/* Divides each class by which of its entities have a type, unless the whole population would then
 * have more than `most` classes. Returns whether it did. */
bool keel_entity_sample_divide(keel_entity_sample *sample, const keel_storage *storage,
                               size_t most);

#endif
