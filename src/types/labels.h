/* The labels of enums. The process keeps one copy of each set, so sets compare by address. */
#ifndef KEEL_SRC_TYPES_LABELS_H
#define KEEL_SRC_TYPES_LABELS_H

#include <keel/type.h>

/* Checks the labels of a field of `type`, and gives the process's copy of them. */
keel_status keel_labels_register(const keel_schema *given, const char *type,
                                 const keel_member *field, const keel_schema **labels);

/* The first label of a value, or null. `labels` may be null. A signed value is sign-extended. */
const char *keel_labels_name(const keel_schema *labels, uint64_t value);

/* The label that is these bytes, or null. */
const keel_enum_label *keel_labels_find(const keel_schema *labels, const char *text, size_t length);

#endif
