/* Loops and lookups in Keel, and the rows of their chunks. */
#include "tests/model/subject.h"

#include <string.h>

static size_t word_of(const subject_call *self, const row *at, int term)
{
    return self->known->words[at->view - self->known->source->views][term];
}

static unsigned char *column_of(const subject_call *self, const row *at, int term)
{
    return ((unsigned char **)at->chunk)[word_of(self, at, term)];
}

static size_t index_in(const row *at, int term)
{
    return is_single(at->view->terms[term].type) ? 0 : at->index;
}

static value read_mail(const subject_call *self, int type, keel_inbox_events mail)
{
    value seen = {0};
    for (size_t i = 0; i < mail.count; i++)
        seen = add_to_mail(
            seen, value_decode(self->known, type,
                               (const char *)mail.events + i * self->known->types[type]->size));
    return seen;
}

static row read_row(const subject_call *self, int view, void *chunk, size_t index)
{
    keel_chunk header;
    memcpy(&header, chunk, sizeof header);
    row at = {.view = &self->known->source->views[view],
              .entity = header.entities[index].bits,
              .chunk = chunk,
              .index = index};
    for (int i = 0; i < at.view->count; i++) {
        int type = at.view->terms[i].type;
        term_kind kind = at.view->terms[i].kind;
        if (kind > TERM_WRITE_SOME && kind < TERM_PARENT)
            continue;
        const void *data = column_of(self, &at, i);
        if (kind >= TERM_INBOX)
            data = (const keel_inbox_events *)data + index;
        else if (kind >= TERM_PARENT)
            data = ((const void *const *)data)[index];
        else if (data)
            data = (const char *)data + index_in(&at, i) * self->known->types[type]->size;
        if (!data)
            continue;
        at.present |= BIT(i);
        at.columns[i] = kind >= TERM_INBOX ? read_mail(self, type, *(const keel_inbox_events *)data)
                                           : value_decode(self->known, type, data);
    }
    return at;
}

void subject_store(call *base, const row *at, int term, value item)
{
    const subject_call *self = (const subject_call *)base;
    int type = at->view->terms[term].type;
    unsigned char *column = column_of(self, at, term);
    size_t index = index_in(at, term);
    size_t size = self->known->types[type]->size;
    if (at->view->terms[term].kind == TERM_WRITE_SOME) {
        keel_flagger *flagger = ((keel_flagger **)at->chunk)[word_of(self, at, term) + 1];
        /* The first is what KEEL_MODIFY() expands to. */
        index = item.data >> 24 & 3 ? keel_flag_(flagger, column, size, index)
                                    : keel_flagger_flag(flagger, column, index);
    }
    value_encode(self->known, type, item, column + index * size);
}

void subject_loop(call *base)
{
    subject_call *self = (subject_call *)base;
    const script *body = script_of(base);
    const keel_view *view = self->known->views[body->view];
    size_t size = self->known->chunk_sizes[body->view];
    keel_entity list[ROSTER];
    for (size_t i = 0; body->by_roster && i < ROSTER; i++)
        list[i].bits = base->stage->roster[i];
    keel_loop *walk = body->by_roster ? keel_loop_begin_list(self->ctx, view, list, ROSTER)
                                      : keel_loop_begin(self->ctx, view);
    chunk_end before = {0};
    for (keel_chunk_list batch; (batch = keel_loop_next(walk)).count != 0;) {
        for (size_t i = 0; i < batch.count; i++) {
            void *chunk[CHUNK_WORDS];
            keel_chunk header;
            memcpy((void *)chunk, (const char *)batch.chunks + i * size, size);
            memcpy(&header, (void *)chunk, sizeof header);
            subject_check_chunk(self, body->view, chunk, &before);
            if (!script_is_cut_by_cost(body))
                subject_ecs.note(base, NOTE_CHUNK, (uint64_t)header.first_row << 32 | header.count);
            for (size_t index = 0; index < header.count; index++) {
                row at = read_row(self, body->view, (void *)chunk, index);
                if (body->by_depth && self->known->source->auto_group)
                    subject_check_depth_order(self, header.entities[index]);
                if (at.view->order && !body->by_roster)
                    subject_check_row_order(self, header.entities[index]);
                if (!script_visit(base, &at)) {
                    keel_loop_end(walk, batch.count - i - 1, index + 1);
                    return;
                }
            }
        }
    }
}

answer subject_look_up(subject_call *self, int view, keel_entity entity)
{
    void *chunk[CHUNK_WORDS];
    if (!keel_view_lookup(self->ctx, self->known->views[view], entity, (void *)chunk))
        return (answer){0};
    subject_check_chunk(self, view, chunk, &(chunk_end){0});
    row at = read_row(self, view, (void *)chunk, 0);
    return (answer){.number = script_use_columns(&self->call, &at)};
}
