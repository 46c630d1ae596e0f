/* Checks on what users pass in that every part needs: descriptors and names. */
#ifndef KEEL_SRC_BASE_CHECK_H
#define KEEL_SRC_BASE_CHECK_H

#include <keel/base.h>

/* Copies a user's descriptor, which may be null, shorter or longer than ours, over zeros.
 * `first_size` is its size in release 0.1, which a `struct_size` of 0 stands for. */
keel_status keel_desc_read(void *ours, size_t size, size_t first_size, const void *theirs,
                           const char *what);

/* `last` is the descriptor's last field in release 0.1. Do not change it when fields are added. */
#define KEEL_DESC_READ(Type, last, ours, theirs)                                                \
    keel_desc_read((ours), sizeof(Type),                                                        \
                   offsetof(Type, last) + sizeof((ours)->last), /* NOLINT(bugprone-sizeof-*) */ \
                   (theirs), #Type)

/* Refuses a name that is null, empty or too long. `what` is "type", "system" and so on. */
keel_status keel_name_check(const char *name, const char *what);

#endif
