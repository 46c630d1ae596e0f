/* Platform: asking the loader for a library's extent, on Windows, macOS and systems that use ELF.
 */
#include "platform/library.h"

#if defined(_WIN32)

#include "platform/win32.h"

keel_addresses keel_library_around(uintptr_t address)
{
    HMODULE module;
    if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            (const char *)address, &module))
        return (keel_addresses){0};
    const IMAGE_DOS_HEADER *start = (const IMAGE_DOS_HEADER *)(void *)module;
    const IMAGE_NT_HEADERS *headers =
        (const IMAGE_NT_HEADERS *)(const void *)((const char *)start + start->e_lfanew);
    return (keel_addresses){(uintptr_t)start,
                            (uintptr_t)start + headers->OptionalHeader.SizeOfImage};
}

#elif defined(__APPLE__)

#include <dlfcn.h>
#include <mach-o/loader.h>

keel_addresses keel_library_around(uintptr_t address)
{
    Dl_info info;
    if (!dladdr((const void *)address, &info))
        return (keel_addresses){0};
    const struct mach_header_64 *header = info.dli_fbase;
    const char *next = (const char *)(header + 1);
    keel_addresses linked = {0};
    for (uint32_t i = 0; i < header->ncmds; i++) {
        const struct segment_command_64 *segment = (const void *)next;
        if (segment->cmd == LC_SEGMENT_64 && segment->initprot)
            keel_addresses_add(&linked, segment->vmaddr, segment->vmaddr + segment->vmsize);
        next += segment->cmdsize;
    }
    /* The header is at the start of the first segment that is mapped. */
    return (keel_addresses){(uintptr_t)header, (uintptr_t)header + linked.end - linked.begin};
}

#elif defined(__ELF__)

#include <link.h>

typedef struct search {
    uintptr_t address;
    keel_addresses library;
} search;

static int try_library(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    search *job = user;
    keel_addresses library = {0};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t begin = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            keel_addresses_add(&library, begin, begin + info->dlpi_phdr[i].p_memsz);
    }
    if (keel_addresses_have(library, job->address))
        job->library = library;
    return job->library.end != 0;
}

keel_addresses keel_library_around(uintptr_t address)
{
    search job = {address, {0}};
    dl_iterate_phdr(try_library, &job);
    return job.library;
}

#else

keel_addresses keel_library_around(uintptr_t address)
{
    (void)address;
    return (keel_addresses){0};
}

#endif
