/* The host's calls. */
#include "addons/inspect/control.h"
#include "addons/inspect/report.h"
#include "addons/inspect/server.h"
#include "addons/inspect/tree.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECONDS_WHILE_RUNNING 0.002
#define SECONDS_WHILE_PAUSED 0.008
#define SECONDS_UNTIL_FORGOTTEN 5.0

enum {
    LARGEST_DESCRIPTOR = 4096,
    LAST_PORT = 65535
};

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

static keel_status read_desc(keel_inspector_desc *desc, const keel_inspector_desc *given)
{
    if (!given)
        return KEEL_OK;
    size_t size = given->struct_size;
    if ((size && size < sizeof *desc) || size > LARGEST_DESCRIPTOR)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT,
                                 "the descriptor has struct_size %zu: set it to its sizeof, or 0",
                                 size);
    for (size_t at = sizeof *desc; at < size; at++)
        if (((const unsigned char *)given)[at])
            return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT,
                                     "the descriptor sets a field that this libkeel-inspect lacks");
    *desc = *given;
    if (desc->allocator && (!desc->allocator->allocate || !desc->allocator->release))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "an allocator needs allocate and release");
    if (desc->port > LAST_PORT)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "there is no port %u", desc->port);
    return KEEL_OK;
}

static keel_status do_nothing(void *user, keel_world *world)
{
    (void)user;
    (void)world;
    return KEEL_OK;
}

keel_inspector *keel_inspector_start(keel_world *world, const keel_inspector_desc *given)
{
    keel_inspector_desc desc = {0};
    /* keel_world_try() fails unless the world is idle. */
    if (keel_world_try(world, do_nothing, NULL) != KEEL_OK || read_desc(&desc, given) != KEEL_OK)
        return NULL;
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

static keel_status answer_jobs(void *user, keel_world *world)
{
    keel_inspector *inspector = user;
    double now = keel_inspect_now();
    double deadline =
        now + (inspector->control->paused ? SECONDS_WHILE_PAUSED : SECONDS_WHILE_RUNNING);
    bool listing = keel_inspect_forget_listings(inspector, now - SECONDS_UNTIL_FORGOTTEN);
    bool recording = keel_inspect_stop_recordings(inspector, now - SECONDS_UNTIL_FORGOTTEN);
    inspector->needs_cleanup = listing || recording;
    keel_inspect_job *job;
    while (now < deadline && (job = keel_inspect_server_peek(inspector->server))) {
        keel_inspect_call *call = &job->call;
        call->inspector = inspector;
        call->world = world;
        call->children_counted = 0;
        call->unfinished = false;
        job->status = keel_inspect_dispatch(call, job->name);
        call->piece++;
        if (job->status != KEEL_OK)
            snprintf(job->message, sizeof job->message, "%s", keel_error_message());
        if (job->status != KEEL_OK || !call->unfinished)
            keel_inspect_server_finish(inspector->server, job);
        if (inspector->control->step_wanted)
            break;
        now = keel_inspect_now();
    }
    return KEEL_OK;
}

/* A request's failure is not kept in the world, and does not replace the thread's latest error. */
__attribute__((noinline)) static void answer_requests(keel_inspector *inspector)
{
    keel_status status = keel_error_status();
    char message[1024];
    snprintf(message, sizeof message, "%s", keel_error_message());
    inspector->answering = true;
    if (keel_world_try(inspector->world, answer_jobs, inspector) == KEEL_OK)
        keel_error_set(status, "%s", message);
    inspector->answering = false;
}

bool keel_inspector_update(keel_inspector *inspector)
{
    if (!inspector || inspector->answering)
        return true;
    keel_inspect_control_begin(inspector);
    if (inspector->needs_cleanup ||
        atomic_load_explicit(&inspector->server->has_jobs, memory_order_relaxed))
        answer_requests(inspector);
    return keel_inspect_control_end(inspector);
}

keel_status keel_inspector_stop(keel_inspector *inspector)
{
    if (!inspector)
        return KEEL_OK;
    if (inspector->answering)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_BUSY, "cannot stop the inspector inside its update");
    keel_inspect_server_stop(inspector);
    keel_inspect_forget_listings(inspector, INFINITY);
    json_decref(inspector->recordings);
    keel_inspect_control_stop(inspector);
    keel_inspect_release(inspector, inspector, sizeof *inspector);
    return KEEL_OK;
}
