/* Opening a plug-in, on Windows and elsewhere. A failure gives null, and sets Keel's message. */
#ifndef KEEL_EXAMPLES_RELOAD_LOADER_H
#define KEEL_EXAMPLES_RELOAD_LOADER_H

#include <keel/base.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static inline void *library_open(const char *path)
{
    void *library = LoadLibraryA(path);
    if (!library)
        keel_error_set(KEEL_ERROR_IO, "%s: Windows error %lu", path, GetLastError());
    return library;
}

static inline const void *library_find(void *library, const char *name)
{
    const void *found = (const void *)(uintptr_t)GetProcAddress(library, name);
    if (!found)
        keel_error_set(KEEL_ERROR_IO, "the library does not export '%s'", name);
    return found;
}

static inline bool library_close(void *library)
{
    return FreeLibrary(library);
}

#else

#include <dlfcn.h>

static inline void *library_result(void *result)
{
    if (!result)
        keel_error_set(KEEL_ERROR_IO, "%s", dlerror()); /* NOLINT(concurrency-mt-unsafe) */
    return result;
}

static inline void *library_open(const char *path)
{
    return library_result(dlopen(path, RTLD_NOW | RTLD_LOCAL));
}

static inline const void *library_find(void *library, const char *name)
{
    return library_result(dlsym(library, name));
}

static inline bool library_close(void *library)
{
    return dlclose(library) == 0;
}

#endif

#endif
