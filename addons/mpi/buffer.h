/* Growable blocks of bytes, for all the memory that libkeel-mpi allocates. An addon uses only the
 * public API, so it cannot use the array of src/base. */
#ifndef KEEL_ADDONS_MPI_BUFFER_H
#define KEEL_ADDONS_MPI_BUFFER_H

#include <keel/base.h>

/* A zeroed buffer is empty. */
typedef struct keel_buffer {
    void *bytes;
    size_t size, capacity;
    size_t align; /* Set before the first use, if 64 is too little. */
} keel_buffer;

/* The user's allocator, or the default for null. */
keel_allocator keel_mpi_allocator(const keel_allocator *given);

/* A zeroed block, or null with the error set. */
void *keel_mpi_allocate(const keel_allocator *allocator, size_t size);
void keel_mpi_release(const keel_allocator *allocator, void *block, size_t size);

/* Makes room for `count` items in all. It keeps the first `size` bytes, and `size` itself. */
keel_status keel_buffer_reserve(keel_buffer *buffer, const keel_allocator *allocator,
                                uint64_t count, size_t item_size);
keel_status keel_buffer_append(keel_buffer *buffer, const keel_allocator *allocator,
                               const void *bytes, size_t size);
void keel_buffer_release(keel_buffer *buffer, const keel_allocator *allocator);

#endif
