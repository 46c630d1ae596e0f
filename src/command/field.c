/* The command that sets one field of a component. */
#include "command/queue.h"
#include "types/path.h"

/* The field's first `length` bytes are the command's tail, and the rest are zeros. */
typedef struct field_head {
    uint32_t offset, size, length;
    uint32_t is_entity;
} field_head;

static keel_status apply_field(keel_ctx *flusher, keel_command *command)
{
    const keel_state *state = flusher->state;
    const keel_type *type = &keel_type_records[command->type]->type;
    field_head head;
    memcpy(&head, keel_command_head(command), sizeof head);
    unsigned char *value =
        keel_state_find(state, type)
            ? keel_component_get_mutable(flusher, keel_queue_resolve(state, command->entity), type)
            : NULL;
    if (!value)
        return KEEL_ERROR_ENTITY;
    keel_field_bytes bytes = {.text = (const char *)keel_command_head(command) + sizeof head,
                              .length = head.length,
                              .size = head.size};
    keel_entity entity;
    if (head.is_entity) {
        memcpy(&entity, bytes.text, sizeof entity);
        entity = keel_queue_resolve(state, entity);
        bytes.text = (const char *)&entity;
    }
    keel_field_bytes_put(&bytes, value + head.offset);
    return KEEL_OK;
}

keel_status keel_command_set_field(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                   const char *path, keel_datum datum)
{
    static const keel_command_class class = {.name = "set a field",
                                             .head_size = sizeof(field_head),
                                             .uses_components = true,
                                             .only_its_type = true,
                                             .has_tail = true,
                                             .apply = apply_field};
    keel_path found;
    keel_field_bytes bytes;
    bool pending;
    KEEL_TRY(keel_queue_check_write(ctx, entity, type));
    KEEL_TRY_IN(ctx, keel_path_find(type, path, &found));
    KEEL_TRY_IN(ctx, keel_path_encode(&found, datum, &bytes));
    field_head head = {(uint32_t)found.offset, (uint32_t)bytes.size, (uint32_t)bytes.length,
                       datum.kind == KEEL_DATUM_ENTITY};
    if (head.is_entity)
        KEEL_TRY(keel_queue_check_handle(ctx, datum.entity, &pending));
    return keel_queue_call_with_tail(ctx, &class, entity, &head, found.type,
                                     keel_field_bytes_start(&bytes), bytes.length);
}
