/* Keel's answers to the ops on links, names, disabling and prefabs. */
#include "tests/model/subject.h"

#include <stdlib.h>
#include <string.h>

/* ---- Links ---- */

static value link_value(const subject_call *self, int type, const void *values, size_t index)
{
    size_t size = self->known->types[type]->size;
    return size ? value_decode(self->known, type, (const char *)values + index * size) : (value){0};
}

static answer read_links(const subject_call *self, int type, keel_links links, size_t place)
{
    answer given = {0};
    for (size_t i = 0; i < links.count; i++)
        given.number = mix_value(mix(given.number, links.entities[i].bits),
                                 link_value(self, type, links.values, i));
    if (links.count)
        given.value.link = links.entities[place % links.count].bits;
    return given;
}

/* Each target is reached once, from its first source. */
static answer read_all_links(subject_call *self, int type)
{
    const keel_type *link = self->known->types[type];
    keel_column column = keel_storage_column(self->ctx, link);
    answer given = {0};
    uint64_t order = 0;
    for (size_t i = 0; i < column.count; i++) {
        keel_entity source = column.entities[i];
        keel_links targets = keel_link_targets(self->ctx, source, link);
        order = mix(order, source.bits);
        given.number += mix_value(mix(source.bits, read_links(self, type, targets, 0).number),
                                  link_value(self, type, column.values, i));
        for (size_t k = 0; k < targets.count; k++) {
            keel_links sources = keel_link_sources(self->ctx, targets.entities[k], link);
            if (sources.count && sources.entities[0].bits == source.bits)
                given.number +=
                    mix(targets.entities[k].bits, read_links(self, type, sources, 0).number);
        }
    }
    subject_ecs.note(&self->call, NOTE_ROW_ORDER, order);
    return given;
}

static keel_status set_links(const subject_call *self, const request *asked)
{
    const keel_type *type = self->known->types[asked->type];
    keel_entity sources[MOST_AT_ONCE], targets[MOST_AT_ONCE];
    bytes values[MOST_AT_ONCE];
    keel_links links = {asked->count, targets, NULL};
    for (size_t i = 0; i < asked->count; i++) {
        request one = request_for(asked, i);
        sources[i].bits = asked->between ? asked->other : listed_entity(&self->call, asked, i);
        targets[i].bits = listed_target(&self->call, asked, i);
        if (subject_encode(self, &one, asked->type, (char *)values + i * type->size))
            links.values = values;
    }
    if (asked->between)
        links = keel_link_targets(self->ctx, (keel_entity){asked->entity}, type);
    return keel_link_set_many(self->ctx, sources, links.entities,
                              links.count < asked->count ? links.count : asked->count,
                              (keel_value){type, links.values});
}

answer subject_use_links(subject_call *self, const request *asked)
{
    keel_ctx *ctx = self->ctx;
    keel_entity source = {asked->entity}, target = {asked->other};
    const keel_type *type = self->known->types[asked->type];
    bytes data;
    keel_value item = {type, subject_encode(self, asked, asked->type, &data)};
    switch (asked->kind) {
    case OP_TARGETS: {
        keel_links links = keel_link_targets(ctx, source, type);
        if (keel_link_target(ctx, source, type).bits != (links.count ? links.entities->bits : 0))
            return (answer){.status = UNFORESEEN};
        return read_links(self, asked->type, links, asked->place);
    }
    case OP_SOURCES:
        return read_links(self, asked->type,
                          keel_link_sources(ctx, (keel_entity){asked->entity}, type), asked->place);
    case OP_ALL_LINKS:
        return read_all_links(self, asked->type);
    case OP_GET_LINK: {
        const void *found = keel_link_get(ctx, source, target, type);
        return found ? (answer){.value = link_value(self, asked->type, found, 0)}
                     : (answer){.status = MISSING};
    }
    case OP_SET_LINKS:
        return just(set_links(self, asked));
    case OP_DELETE_LINK:
        return just(keel_link_delete(ctx, source, target, type));
    case OP_QUEUE_DELETE_LINK:
        return just(keel_command_delete_link(ctx, source, target, type));
    case OP_QUEUE_SET_LINK:
        return just(keel_command_set_link(ctx, source, target, item));
    default:
        return just(keel_link_set(ctx, source, target, item));
    }
}

/* ---- Names ---- */

typedef struct path_text {
    char text[2 * PATH_NAMES * sizeof(keel_named)];
} path_text;

static path_text write_path(const uint32_t *path)
{
    path_text written = {""};
    char *to = written.text;
    for (size_t i = 0; i < PATH_NAMES && path[i]; i++) {
        keel_named name = name_text(path[i]);
        if (i)
            *to++ = '/';
        for (const char *from = name.text; *from; *to++ = *from++)
            if (*from == '/' || *from == '\\')
                *to++ = '\\';
    }
    return written;
}

/* Splits a path where it lies, and sums its names as model_spell_path() does. */
static uint64_t sum_names(char *path, size_t *count)
{
    char *to = path, *from = path;
    for (; *from && *from != '/'; *to++ = *from++)
        from += *from == '\\';
    uint64_t rest = *from ? sum_names(from + 1, count) : 0;
    *to = 0;
    return rest + mix((*count)++, name_number(path));
}

static answer spell_path(keel_ctx *ctx, keel_entity from, keel_entity entity)
{
    keel_error_set(KEEL_OK, "%s", "");
    size_t length = keel_entity_path(ctx, from, entity, NULL, 0), count = 0;
    if (!length)
        return just(keel_error_status());
    char *path = malloc(length + 1);
    if (!path)
        abort();
    keel_entity_path(ctx, from, entity, path, length + 1);
    bool leads_back = keel_entity_find(ctx, from, path).bits == entity.bits;
    answer given = {.status = leads_back ? OK : UNFORESEEN, .number = sum_names(path, &count)};
    free(path);
    return given;
}

answer subject_use_names(const subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    if (asked->kind == OP_PATH)
        return spell_path(self->ctx, (keel_entity){asked->other}, entity);
    if (asked->kind == OP_GET_NAME) {
        const char *text = keel_entity_name(self->ctx, entity);
        return (answer){.status = text && !*text ? UNFORESEEN : OK,
                        .number = text ? name_number(text) : 0};
    }
    if (asked->kind == OP_FIND) {
        keel_entity found = keel_entity_find(self->ctx, entity, write_path(asked->path).text);
        return found.bits ? (answer){.value.link = found.bits} : just(keel_error_status());
    }
    keel_named name = name_text(asked->name);
    return just((asked->kind == OP_SET_NAME ? keel_entity_set_name : keel_command_set_name)(
        self->ctx, entity, asked->name || asked->between ? name.text : NULL));
}

/* ---- Disabling and prefabs ---- */

keel_status subject_disable(const subject_call *self, const request *asked)
{
    bool queued = asked->kind == OP_QUEUE_DISABLE;
    keel_entity entity = {asked->entity};
    if (asked->value.key & DESCENDANTS)
        return (queued ? keel_command_disable_tree : keel_entity_disable_tree)(self->ctx, entity);
    if (asked->value.key)
        return (queued ? keel_command_disable : keel_entity_disable)(self->ctx, entity);
    return (queued ? keel_command_enable : keel_entity_enable)(self->ctx, entity);
}

static keel_value encode_copies(const subject_call *self, const request *asked, int type,
                                bytes *column)
{
    keel_value item = {self->known->types[type], NULL};
    for (size_t i = 0; i < asked->count; i++) {
        request one = request_for(asked, i);
        if (subject_encode(self, &one, type, (char *)column + i * item.type->size))
            item.data = column;
    }
    return item;
}

static keel_status copy_tree(keel_ctx *ctx, const request *asked, const keel_prefab_desc *desc,
                             keel_entity *roots)
{
    bool queued = asked->kind == OP_QUEUE_INSTANTIATE;
    if (asked->kind == OP_CREATE_PREFAB)
        *roots = keel_prefab_create(ctx, desc);
    else if (asked->count == 1 && asked->route != ROUTE_CALL)
        *roots = (queued ? keel_command_instantiate : keel_prefab_instantiate)(ctx, desc);
    else
        return (queued ? keel_command_instantiate_many
                       : keel_prefab_instantiate_many)(ctx, desc, asked->count, roots);
    return roots->bits ? KEEL_OK : keel_error_status();
}

answer subject_copy_tree(const subject_call *self, const request *asked)
{
    bytes columns[COMPONENTS][MOST_COPIES];
    keel_value values[COMPONENTS];
    keel_named name = name_text(asked->name);
    path_text path = write_path(asked->path);
    keel_override override = {path.text,
                              encode_copies(self, asked, asked->type, columns[asked->type])};
    keel_prefab_desc desc = {.struct_size = sizeof desc,
                             .prefab = {asked->entity},
                             .parent = {asked->other},
                             .name = asked->name ? name.text : NULL,
                             .values = values,
                             .overrides = &override,
                             .override_count = asked->path[0] != 0};
    for (int type = 0; type < COMPONENTS; type++)
        if (HAS(asked->others, type))
            values[desc.value_count++] = encode_copies(self, asked, type, columns[type]);
    keel_entity roots[MOST_COPIES];
    answer given = just(copy_tree(self->ctx, asked, &desc, roots));
    for (size_t i = 0; given.status == OK && i < asked->count; i++) {
        given.value.link = roots[i].bits;
        if (asked->kind != OP_QUEUE_INSTANTIATE)
            given.number = mix(given.number, roots[i].bits);
        account_transfer(&self->accounts[asked->type], (long)desc.override_count);
        for (int type = 0; type < COMPONENTS; type++)
            account_transfer(&self->accounts[type], HAS(asked->others, type));
    }
    return given;
}
