/* Checking the formula of a derived type, and flattening what it depends on. */
#ifndef KEEL_SRC_TYPES_FORMULA_H
#define KEEL_SRC_TYPES_FORMULA_H

#include <keel/derived.h>

/* A formula whose types are all registered. */
typedef struct keel_derivation {
    keel_formula formula; /* Its `sources` points to the field below. */
    const keel_type *sources[KEEL_MAX_SOURCES];
    /* The stored types behind the sources, each once. The first is a component. */
    const keel_type *stored[KEEL_MAX_SOURCES];
    size_t stored_count;
    size_t cost; /* Formulas computed in one read. */
} keel_derivation;

/* The derived types that wait for a source to be registered, innermost first. */
typedef struct keel_type_chain {
    const char *name;
    const struct keel_type_chain *outer;
} keel_type_chain;

/* Checks the formula of a derived type, registering its sources. `outer` may be null. */
keel_status keel_derivation_make(keel_derivation *derivation, const keel_type *type,
                                 const keel_type_chain *outer);

/* Whether two formulas of registered types, either of which may be null, have the same sources. */
bool keel_formulas_agree(const keel_formula *a, const keel_formula *b);

/* Whether a registered type is derived from another, directly or not. */
bool keel_type_depends_on(const keel_type *type, const keel_type *source);

#endif
