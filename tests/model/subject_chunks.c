/* Checking a loop's chunks against the storages. It uses no call that a system's counters see. */
#include "world/context.h"
#include "world/state.h"

#include "tests/model/subject.h"

#include <string.h>

static void complain(const subject_call *self, int view, const char *what)
{
    trace_fault(self->record, "frame %d, %s: a chunk of view %d %s", self->call.stage->frame,
                runner_name(self->call.runner), view, what);
}

static bool holds_rows(const keel_storage *storage, keel_chunk header, size_t first)
{
    return first + header.count <= storage->count &&
           !memcmp(storage->entities + first, header.entities,
                   header.count * sizeof *header.entities);
}

void subject_check_chunk(const subject_call *self, int view, void *const *chunk, chunk_end *before)
{
    const view_spec *spec = &self->known->source->views[view];
    keel_chunk header;
    memcpy(&header, (const void *)chunk, sizeof header);
    /* A strict world may step through a split view a row at a time. */
    bool goes_on = header.entities == before->entities && !self->ctx->stepping;
    bool has_first_row = false;
    for (int i = 0; i < spec->count; i++) {
        const term_spec *term = &spec->terms[i];
        if (term->kind > TERM_WRITE_SOME || term->type >= DERIVED)
            continue;
        const keel_storage *storage =
            keel_state_find(self->ctx->state, self->known->types[term->type]);
        const unsigned char *column = chunk[self->known->words[view][i]];
        goes_on &= column == before->columns[i];
        before->columns[i] = column ? column + header.count * storage->size : NULL;
        if (!column || !storage->size)
            continue;
        size_t first = ((uintptr_t)column - (uintptr_t)storage->values) / storage->size;
        if (!holds_rows(storage, header, first))
            complain(self, view, "has a column of other entities");
        if (term->presence == REQUIRED && !has_first_row && header.first_row != first)
            complain(self, view, "has a wrong first_row");
        has_first_row |= term->presence == REQUIRED;
    }
    before->entities = header.entities + header.count;
    if (goes_on)
        complain(self, view, "could have been part of the one before");
}

void subject_check_depth_order(subject_call *self, keel_entity entity)
{
    const program *source = self->known->source;
    int view = script_of(&self->call)->view;
    const view_spec *spec = &source->views[view];
    for (const term_spec *term = spec->terms; term < spec->terms + spec->count; term++) {
        if (term->presence == EITHER)
            return; /* The manual does not say in which order a set leads. */
        if (!self->previous.bits && term->presence == REQUIRED && term->kind != TERM_WITHOUT)
            self->ascending |= term->kind == TERM_PARENT   ? BIT(NODE)
                               : term->kind == TERM_TARGET ? BIT(term->via)
                                                           : with_sources(source, BIT(term->type));
    }
    for (int type = 0; self->previous.bits && type < DERIVED; type++) {
        const keel_storage *storage = keel_state_find(self->ctx->state, self->known->types[type]);
        if (HAS(self->ascending, type) &&
            keel_storage_row(storage, entity) < keel_storage_row(storage, self->previous))
            self->ascending &= ~BIT(type);
    }
    self->previous = entity;
    if (!(self->ascending & BITS(0, DERIVED)))
        complain(self, view, "is not in the order of its lead term");
}

void subject_check_row_order(subject_call *self, keel_entity entity)
{
    int view = script_of(&self->call)->view;
    const keel_type *type =
        self->known->types[__builtin_ctz(self->known->source->views[view].order)];
    uint32_t place = keel_storage_row(keel_state_find(self->ctx->state, type), entity);
    if (place < self->next_row)
        complain(self, view, "is not in the order that it asks for");
    self->next_row = place + 1;
}
