/* Checking a view's terms, flattening nested views, and laying out its chunk. */
#include "view/draft.h"

#include "base/check.h"
#include "world/context.h"

#include <keel/hierarchy.h>

static keel_status refuse(const keel_view_draft *view, const char *reason)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "view '%s' %s", view->name, reason);
}

static keel_status refuse_size(const keel_view_draft *view)
{
    return KEEL_FAIL(KEEL_ERROR_LIMIT,
                     "view '%s' has more than %d terms, or nests more than %d deep", view->name,
                     KEEL_MAX_TERMS, KEEL_MAX_NESTING);
}

static uint16_t take_words(keel_view_draft *view, size_t bytes)
{
    view->record.chunk_size += bytes;
    return (uint16_t)((view->record.chunk_size - bytes) / sizeof(void *));
}

static keel_status order_by(keel_view_draft *view, const keel_type *type)
{
    if (view->record.ordered_by && view->record.ordered_by != type)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "view '%s' is ordered by both '%s' and '%s'",
                         view->name, view->record.ordered_by->name, type->name);
    view->record.ordered_by = type;
    return KEEL_OK;
}

static keel_status add_nested(keel_view_draft *view, keel_term *term, size_t depth)
{
    keel_view_record *record = &view->record;
    if (term->presence != KEEL_PRESENCE_REQUIRED)
        return refuse(view, "has a nested view that is optional or in an either-set");
    if (depth == KEEL_MAX_NESTING)
        return refuse_size(view);
    const keel_view_record *inner = keel_view_record_of_nested(term->view, depth + 1);
    if (!inner)
        return keel_error_status();
    if (inner->depth == KEEL_MAX_NESTING ||
        record->term_count + inner->term_count > KEEL_MAX_TERMS ||
        record->target_count + inner->target_count > KEEL_MOST_TARGETS ||
        record->inbox_count + inner->inbox_count > KEEL_MAX_TERMS ||
        record->header_count + inner->header_count > KEEL_MOST_HEADERS)
        return refuse_size(view);
    if (inner->ordered_by)
        KEEL_TRY(order_by(view, inner->ordered_by));
    *term = (keel_term){KEEL_TERM_VIEW, KEEL_PRESENCE_REQUIRED, NULL, &inner->view};
    record->depth = inner->depth + 1 > record->depth ? inner->depth + 1 : record->depth;
    uint16_t base = take_words(view, inner->chunk_size);
    for (size_t i = 0; i < inner->header_count; i++)
        view->headers[record->header_count++] = (uint16_t)(base + inner->headers[i]);
    for (size_t i = 0; i < inner->inbox_count; i++) {
        keel_inbox_column column = inner->inboxes[i];
        column.word = (uint16_t)(base + column.word);
        column.key_term = (uint8_t)(record->term_count + column.key_term);
        view->inboxes[record->inbox_count++] = column;
    }
    for (size_t i = 0; i < inner->term_count; i++) {
        keel_flat_term flat = inner->terms[i];
        flat.word = flat.word ? (uint16_t)(base + flat.word) : 0;
        view->terms[record->term_count++] = flat;
    }
    for (size_t i = 0; i < inner->derived_count; i++) {
        keel_derived_column column = inner->derived[i];
        column.word = column.word ? (uint16_t)(base + column.word) : 0;
        view->derived[record->derived_count++] = column;
    }
    for (size_t i = 0; i < inner->target_count; i++) {
        keel_target_column column = inner->targets[i];
        column.word = (uint16_t)(base + column.word);
        view->targets[record->target_count++] = column;
    }
    return KEEL_OK;
}

static keel_status add_derived(keel_view_draft *view, const keel_term *term,
                               const keel_derivation *derivation)
{
    keel_view_record *record = &view->record;
    bool reads = term->kind == KEEL_TERM_READ;
    if ((!reads && term->kind != KEEL_TERM_WITH) || term->presence != KEEL_PRESENCE_REQUIRED)
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "view '%s': '%s' is derived, so its term is a plain KEEL_READ or KEEL_WITH", view->name,
            term->type->name);
    if (record->term_count + derivation->stored_count > KEEL_MAX_TERMS)
        return refuse_size(view);
    for (size_t i = 0; i < derivation->stored_count; i++)
        view->terms[record->term_count++] =
            (keel_flat_term){.type = derivation->stored[i],
                             .kind = KEEL_TERM_WITH,
                             .single = keel_type_is_single(derivation->stored[i]),
                             .source = reads};
    view->derived[record->derived_count++] =
        (keel_derived_column){term->type, reads ? take_words(view, sizeof(void *)) : 0};
    return KEEL_OK;
}

static keel_status add_target(keel_view_draft *view, const keel_term *term,
                              const keel_type *link_type)
{
    keel_view_record *record = &view->record;
    const keel_type_record *link = keel_type_record_of(link_type);
    bool required = term->presence == KEEL_PRESENCE_REQUIRED;
    if (!link)
        return keel_error_status();
    if (term->kind == KEEL_TERM_TARGET && link->type.role != KEEL_ROLE_LINK)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "view '%s': '%s' is not a link, so it has no target",
                         view->name, link->type.name);
    if (term->type->role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "view '%s': '%s' is not a stored component, so KEEL_PARENT and KEEL_LINKED "
            "cannot point to it",
            view->name, term->type->name);
    if (!required && term->presence != KEEL_PRESENCE_OPTIONAL)
        return refuse(view, "has a KEEL_PARENT or KEEL_LINKED term in an either-set");
    if (record->target_count == KEEL_MOST_TARGETS)
        return refuse_size(view);
    if (required)
        view->terms[record->term_count++] =
            (keel_flat_term){.type = &link->type, .kind = KEEL_TERM_WITH};
    view->targets[record->target_count++] =
        (keel_target_column){.link = &link->type,
                             .type = term->type,
                             .word = take_words(view, sizeof(void *)),
                             .required = required};
    return KEEL_OK;
}

/* The scalar type of an inbox's key term. KEEL_SCALAR_NONE unless the term is a required read of a
 * component that is a single integer or entity. */
static keel_scalar key_scalar_of(const keel_term *term)
{
    const keel_type_record *record =
        term->kind == KEEL_TERM_READ && term->presence == KEEL_PRESENCE_REQUIRED
            ? keel_type_record_of(term->type)
            : NULL;
    if (!record || record->type.role != KEEL_ROLE_COMPONENT || record->type.field_count != 1)
        return KEEL_SCALAR_NONE;
    keel_scalar scalar = record->type.fields[0].scalar;
    bool is_integer =
        (scalar >= KEEL_SCALAR_I8 && scalar <= KEEL_SCALAR_U64) || scalar == KEEL_SCALAR_ENTITY;
    return is_integer && record->type.size == KEEL_SCALAR_SIZE(scalar) ? scalar : KEEL_SCALAR_NONE;
}

/* `next` is the term after it, or null. */
static keel_status add_inbox(keel_view_draft *view, keel_term *term, const keel_term *next)
{
    keel_view_record *record = &view->record;
    const keel_type_record *type = keel_type_record_of(term->type);
    if (!type)
        return keel_error_set(keel_error_status(), "view '%s': %s", view->name,
                              keel_error_message());
    *term = (keel_term){term->kind, term->presence, &type->type, NULL};
    if (term->type->role != KEEL_ROLE_EVENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "view '%s': '%s' was not declared with KEEL_EVENT, so it has no inbox",
                         view->name, term->type->name);
    if (term->presence > KEEL_PRESENCE_OPTIONAL)
        return refuse(view, "has an inbox term in an either-set");
    if (record->inbox_count == KEEL_MAX_TERMS)
        return refuse_size(view);
    keel_inbox_column column = {term->type, take_words(view, sizeof(void *)),
                                term->presence == KEEL_PRESENCE_REQUIRED,
                                (uint8_t)record->term_count, KEEL_SCALAR_NONE};
    if (term->kind == KEEL_TERM_INBOX_KEY) {
        column.key = next ? key_scalar_of(next) : KEEL_SCALAR_NONE;
        if (!column.key)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "view '%s': the key of its inbox of '%s' must be a stored component "
                             "that is one integer, read by the next term",
                             view->name, term->type->name);
    }
    view->inboxes[record->inbox_count++] = column;
    return KEEL_OK;
}

static keel_status add_order(keel_view_draft *view, const keel_term *term)
{
    if (term->type->role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "view '%s': '%s' is not a stored component, so it has no order",
                         view->name, term->type->name);
    if (term->presence != KEEL_PRESENCE_REQUIRED)
        return refuse(view, "has a KEEL_ORDERED_BY term that is optional or in an either-set");
    view->terms[view->record.term_count++] =
        (keel_flat_term){.type = term->type, .kind = KEEL_TERM_WITH};
    return order_by(view, term->type);
}

/* `next` is the term after it, or null. */
static keel_status add_plain(keel_view_draft *view, keel_term *term, const keel_term *next)
{
    const keel_type_record *type = keel_type_record_of(term->type);
    if (!type ||
        keel_type_check_use(&type->type, keel_term_writes(term->kind) ? KEEL_USE_WRITE
                                                                      : KEEL_USE_READ) != KEEL_OK)
        return keel_error_set(keel_error_status(), "view '%s': %s", view->name,
                              keel_error_message());
    if (view->record.term_count == KEEL_MAX_TERMS)
        return refuse_size(view);
    term->type = &type->type;
    term->view = NULL;
    if (term->kind == KEEL_TERM_PARENT)
        return add_target(view, term, KEEL_TYPE(keel_node));
    if (term->kind == KEEL_TERM_TARGET)
        return next && next->kind == KEEL_TERM_VIA && next->presence == KEEL_PRESENCE_REQUIRED
                   ? add_target(view, term, next->type)
                   : refuse(view, "has a TARGET term with no required VIA term after it");
    if (term->kind == KEEL_TERM_VIA)
        return term != view->given && term[-1].kind == KEEL_TERM_TARGET
                   ? KEEL_OK
                   : refuse(view, "has a VIA term that follows no TARGET term");
    if (term->kind == KEEL_TERM_ORDERED_BY)
        return add_order(view, term);
    if (type->derivation)
        return add_derived(view, term, type->derivation);
    keel_flat_term flat = {
        term->type, term->kind, term->presence, 0, keel_type_is_single(term->type), false};
    if (term->kind <= KEEL_TERM_WRITE_SOME)
        flat.word = take_words(view, (term->kind == KEEL_TERM_WRITE_SOME ? 2 : 1) * sizeof(void *));
    else if (term->presence == KEEL_PRESENCE_OPTIONAL &&
             (term->kind != KEEL_TERM_WITH || !(term->type->flags & KEEL_TYPE_HIDES)))
        return refuse(view, "has an optional term with no column");
    view->terms[view->record.term_count++] = flat;
    return KEEL_OK;
}

static keel_status check_pair(const keel_view_draft *view, const keel_flat_term *a,
                              const keel_flat_term *b)
{
    if (a->type != b->type)
        return KEEL_OK;
    if (a->word && b->word && (keel_term_writes(a->kind) || keel_term_writes(b->kind)))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "view '%s' has two columns of '%s' and writes one: keep just the write",
                         view->name, a->type->name);
    if (a->presence == KEEL_PRESENCE_REQUIRED && b->presence == KEEL_PRESENCE_REQUIRED &&
        (a->kind == KEEL_TERM_WITHOUT) != (b->kind == KEEL_TERM_WITHOUT))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "view '%s' both needs and excludes '%s'", view->name,
                         a->type->name);
    return KEEL_OK;
}

bool keel_view_set_can_lead(const keel_view_record *view, size_t first)
{
    for (size_t i = first, end = first + keel_view_set_size(view, first); i < end; i++)
        if (view->terms[i].single || view->terms[i].kind == KEEL_TERM_WITHOUT ||
            view->terms[i].presence == KEEL_PRESENCE_OPTIONAL)
            return false;
    return true;
}

static void add_to_masks(keel_term_masks *masks, const keel_flat_term *term, uint64_t bit)
{
    masks->all |= bit;
    masks->required |= term->presence == KEEL_PRESENCE_REQUIRED ? bit : 0;
    masks->without |= term->kind == KEEL_TERM_WITHOUT ? bit : 0;
    masks->flagged |= term->kind == KEEL_TERM_WRITE_SOME ? bit : 0;
    masks->either |= term->presence == KEEL_PRESENCE_EITHER ? bit : 0;
    masks->rows |= term->word || keel_term_is_filter(term->kind) ? bit : 0;
}

static uint8_t hold(keel_view_draft *view, const keel_type *type)
{
    view->terms[view->record.held_count] = (keel_flat_term){
        .type = type, .kind = KEEL_TERM_READ, .presence = KEEL_PRESENCE_OPTIONAL, .source = true};
    return (uint8_t)view->record.held_count++;
}

static keel_status hold_targets(keel_view_draft *view)
{
    keel_view_record *record = &view->record;
    record->held_count = record->term_count;
    if (record->term_count + 2 * record->target_count + record->inbox_count > KEEL_MAX_TERMS)
        return refuse_size(view);
    for (size_t i = 0; i < record->target_count; i++) {
        keel_target_column *column = &view->targets[i];
        column->link_term = hold(view, column->link);
        column->value_term = hold(view, column->type);
        record->needs_targets |= column->required;
    }
    return KEEL_OK;
}

static keel_status summarise(keel_view_draft *view)
{
    keel_view_record *record = &view->record;
    KEEL_TRY(hold_targets(view));
    record->single = !record->target_count && !record->inbox_count;
    record->first_column = -1;
    for (size_t i = 0; i < record->term_count; i++) {
        const keel_flat_term *term = &view->terms[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            KEEL_TRY(check_pair(view, &view->terms[earlier], term));
        add_to_masks(&record->masks, term, (uint64_t)1 << i);
        record->single &= term->single;
        record->filtered |= keel_term_is_filter(term->kind);
        record->writes |= keel_term_writes(term->kind);
        if (record->first_column < 0 && term->word && !term->single && term->type->size &&
            term->presence == KEEL_PRESENCE_REQUIRED)
            record->first_column = (int)i;
    }
    record->picks_rows = record->filtered || record->needs_targets;
    for (size_t i = 0; i < record->inbox_count; i++)
        record->picks_rows |= view->inboxes[i].required;
    record->filtered |= record->inbox_count != 0;
    record->has_lead = record->single;
    for (size_t i = 0; i < record->term_count; i += keel_view_set_size(record, i))
        record->has_lead |= keel_view_set_can_lead(record, i);
    return KEEL_OK;
}

keel_status keel_view_draft_read(keel_view_draft *view, const keel_view *given, size_t depth)
{
    keel_view_record *record = &view->record;
    if (!given)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the view is null");
    KEEL_TRY(KEEL_DESC_READ(keel_view, term_count, &record->view, given));
    KEEL_TRY(keel_name_check(record->view.name, "view"));
    memcpy(view->name, record->view.name, strlen(record->view.name) + 1);
    if (!record->view.terms || !record->view.term_count)
        return refuse(view, "has no terms");
    if (record->view.term_count > KEEL_MAX_TERMS)
        return refuse_size(view);
    record->terms = view->terms;
    record->header_count = record->depth = 1;
    record->chunk_size = sizeof(keel_chunk);
    for (size_t i = 0; i < record->view.term_count; i++) {
        keel_term *term = &view->given[i];
        const keel_term *next = i + 1 < record->view.term_count ? &record->view.terms[i + 1] : NULL;
        *term = record->view.terms[i];
        if ((unsigned)term->kind > KEEL_TERM_VIA || (unsigned)term->presence > KEEL_PRESENCE_OR)
            return refuse(view, "has a term of an unknown kind or presence");
        if (term->presence == KEEL_PRESENCE_OR && (!i || term[-1].presence < KEEL_PRESENCE_EITHER))
            return refuse(view, "has an OR term that follows no EITHER term");
        if (term->kind == KEEL_TERM_VIEW)
            KEEL_TRY(add_nested(view, term, depth));
        else if (term->kind == KEEL_TERM_INBOX || term->kind == KEEL_TERM_INBOX_KEY)
            KEEL_TRY(add_inbox(view, term, next));
        else
            KEEL_TRY(add_plain(view, term, next));
    }
    return summarise(view);
}
