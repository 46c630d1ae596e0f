/* Printing a program, for whoever must understand a failure. Masks are in hexadecimal. */
#include "tests/model/trace.h"

#include <stdio.h>

static void print_view(const view_spec *view, int number)
{
    static const char *const kinds[] = {
        "read",    "write",      "write some", "with",   "without", "inserted",    "modified",
        "changed", "ordered by", "parent",     "target", "inbox",   "inbox by key"};
    static const char *const presences[] = {"", "optional ", "either ", "or "};
    printf("view %d:", number);
    for (int i = 0; i < view->count; i++) {
        printf("%s %s%s%s %d", i ? "," : "", i == view->nested_from ? "nested: " : "",
               presences[view->terms[i].presence], kinds[view->terms[i].kind], view->terms[i].type);
        if (view->terms[i].kind == TERM_TARGET)
            printf(" by %d", view->terms[i].via);
    }
    printf("\n");
}

static void print_script(const program *source, int runner)
{
    static const char *const phases[] = {"before", "in", "after"};
    static const char *const targets[] = {"self", "parent", "link", "roster", "pending", "prefab"};
    const script *body = &source->scripts[runner];
    if (runner >= FIRST_SET && runner < CURSOR) {
        if (!script_is_condition(body))
            return;
        printf("%s: once %d, every %u, awaits view %d\n", runner_name(runner), body->once,
               body->every, body->awaited);
    } else {
        printf("%s: view %d%s%s%s%s%s, range %zu, grain %zu, stops after %zu\n",
               runner_name(runner), body->view, body->split ? " split" : "",
               body->by_depth ? " by depth" : "", body->by_roster ? " by roster" : "",
               body->confined ? " confined" : "", body->never_fails ? " never failing" : "",
               body->range, body->grain, body->stop_after);
    }
    for (const op_spec *op = body->ops; op < body->ops + body->op_count; op++)
        printf("    %s the loop, 1 in %u: %s %d (and %x) of %s%s\n", phases[op->phase], op->rarity,
               op_rules[op->kind].name, op->type, op->others, targets[op->target],
               op->undeclared ? ", undeclared" : "");
}

static void print_label(const program *source, int label)
{
    const system_spec *spec = &source->systems[label];
    printf("%s: in %s, before %x, after %x%s\n", runner_name(label),
           spec->set == NONE ? "no set" : runner_name(spec->set), spec->before, spec->after,
           spec->main_thread ? ", main thread" : "");
    print_script(source, label);
}

void program_print(const program *source)
{
    printf("%zu entities, watching type %d%s%s%s\n", source->population, source->watched,
           source->calm ? ", calm" : "", source->auto_group ? ", archetype order" : "",
           source->late_setup ? ", set up late" : "");
    printf("steps of %g, tally of kind %d by %d%s, visitor %d%s%s\n", source->step_time,
           source->tally_kind, source->stratum, source->books ? " with books" : "", source->visitor,
           source->strict ? ", strict" : "", source->local_cursor ? ", local cursor" : "");
    printf("type %d is derived from 0 and %d; arrays are of type %d\n", DERIVED, source->addend,
           source->array_type);
    for (int i = 0; i < TYPES; i++) {
        const type_spec *type = &source->types[i];
        printf("type %d: shape %d, %u echoes, log cap %zu%s%s%s%s%s%s%s\n", i, (int)type->shape,
               type->echoes, type->cap, type->tracks_inserted ? ", tracks insertion" : "",
               type->tracks_modified ? ", tracks modification" : "",
               type->moves  ? ", moves"
               : type->owns ? ", owns"
                            : "",
               type->tells ? ", tells" : "", type->local ? ", local" : "",
               type->handled ? ", handled" : "", type->real ? ", real" : "");
    }
    for (int i = FIRST_LINK; source->linked && i < NAMED; i++) {
        const type_spec *type = &source->types[i];
        printf("type %d is a link%s%s%s%s%s\n", i, type->symmetric ? ", symmetric" : "",
               type->one_target ? ", one target" : "", type->one_source ? ", one source" : "",
               type->target_dies ? ", target dies" : "", type->source_dies ? ", source dies" : "");
    }
    printf("type %d is the name, %d disables and %d marks prefabs%s%s%s\n", NAMED, DISABLED, PREFAB,
           source->named ? ", has names" : "", source->disabling ? ", disables" : "",
           source->templated ? ", has prefabs" : "");
    for (int i = 0; i < VIEWS; i++)
        print_view(&source->views[i], i);
    for (int i = 0; i < source->group_count; i++)
        printf("group %d: owns %x, excludes %x\n", i, source->groups[i].owned,
               source->groups[i].excluded);
    for (int i = 0; i < source->index_count; i++)
        printf("index %d: kind %d, keys %x\n", i, source->indexes[i].kind, source->indexes[i].keys);
    for (int i = 0; i < source->item_count; i++) {
        if (source->items[i] >= FLUSH) {
            printf("%s\n", runner_name(source->items[i]));
        } else {
            print_label(source, source->items[i]);
            print_script(source, FIRST_CONDITION + source->items[i]);
        }
    }
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        print_label(source, set);
    print_script(source, CURSOR);
    print_script(source, OUTSIDE);
    for (int i = 0; i < source->frame_count; i++) {
        const frame_spec *frame = &source->frames[i];
        printf("frame %d: groups %x, index levels %d %d, absent %x, disabled %x, releases %x, "
               "admits %x, "
               "compacts %x%s%s\n",
               i, frame->groups, frame->index_levels[0], frame->index_levels[1], frame->absent,
               frame->disabled, frame->released, frame->admitted, frame->compacted,
               frame->outside ? ", outside" : "", frame->cursor ? ", cursor" : "");
    }
}
