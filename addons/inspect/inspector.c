/* The host's calls. */
#include "addons/inspect/control.h"
#include "addons/inspect/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECONDS_AN_UPDATE 0.002

static void *allocate(const keel_allocator *allocator, size_t size)
{
    void *block = allocator->allocate
                      ? allocator->allocate(allocator->user, size ? size : 1, _Alignof(max_align_t))
                      : malloc(size ? size : 1);
    if (!block) {
        (void)KEEL_INSPECT_NO_MEMORY;
        return NULL;
    }
    return memset(block, 0, size);
}

void *keel_inspect_allocate(keel_inspector *inspector, size_t size)
{
    return allocate(&inspector->allocator, size);
}

void keel_inspect_release(keel_inspector *inspector, void *block, size_t size)
{
    keel_allocator allocator = inspector->allocator;
    if (!allocator.release)
        free(block);
    else if (block)
        allocator.release(allocator.user, block, size ? size : 1, _Alignof(max_align_t));
}

double keel_inspect_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

keel_inspector *keel_inspector_start(keel_world *world, const keel_inspector_desc *given)
{
    keel_inspector_desc desc = given ? *given : (keel_inspector_desc){0};
    keel_allocator allocator = desc.allocator ? *desc.allocator : (keel_allocator){0};
    keel_inspector *inspector = allocate(&allocator, sizeof *inspector);
    if (!inspector)
        return NULL;
    *inspector = (keel_inspector){.world = world, .desc = desc, .allocator = allocator};
    snprintf(inspector->title, sizeof inspector->title, "%s", desc.title ? desc.title : "Keel");
    inspector->desc.title = inspector->title;
    inspector->desc.allocator = desc.allocator ? &inspector->allocator : NULL;
    if (keel_inspect_control_start(inspector) == KEEL_OK &&
        keel_inspect_server_start(inspector) == KEEL_OK)
        return inspector;
    keel_inspector_stop(inspector);
    return NULL;
}

const char *keel_inspector_address(const keel_inspector *inspector)
{
    return inspector ? inspector->server->address : NULL;
}

static void answer_jobs(keel_inspector *inspector)
{
    double deadline = keel_inspect_now() + SECONDS_AN_UPDATE;
    keel_inspect_job *job;
    while (keel_inspect_now() < deadline && (job = keel_inspect_server_peek(inspector->server))) {
        keel_inspect_call *call = &job->call;
        call->inspector = inspector;
        call->world = inspector->world;
        call->unfinished = false;
        job->status = keel_inspect_dispatch(call, job->name);
        call->piece++;
        if (job->status != KEEL_OK)
            snprintf(job->message, sizeof job->message, "%s", keel_error_message());
        if (job->status != KEEL_OK || !call->unfinished)
            keel_inspect_server_finish(inspector->server, job);
    }
}

bool keel_inspector_update(keel_inspector *inspector)
{
    if (!inspector)
        return true;
    keel_inspect_control_begin(inspector);
    if (atomic_load_explicit(&inspector->server->has_jobs, memory_order_relaxed))
        answer_jobs(inspector);
    return keel_inspect_control_end(inspector);
}

keel_status keel_inspector_stop(keel_inspector *inspector)
{
    if (!inspector)
        return KEEL_OK;
    keel_inspect_server_stop(inspector);
    keel_inspect_control_stop(inspector);
    keel_inspect_release(inspector, inspector, sizeof *inspector);
    return KEEL_OK;
}
