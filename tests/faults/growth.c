/* Makes, uses and removes N and 10 N of each kind of object, for growth.sh to count the work.
 * Each phase prints its kind, its name and the bytes that are held at its end. */
#include "tests/faults/growth.h"

#include <stdio.h>
#include <stdlib.h>

void fail(const char *text)
{
    fprintf(stderr, "%s: %s\n", text, keel_error_message());
    _Exit(EXIT_FAILURE);
}

test_allocator memory;
keel_world *world;
keel_workload *frame;
static const char *kind_name;
size_t count;
char names[MANY][8];
const keel_type *types[MANY];
keel_entity entities[MANY];

/* Callgrind ends a count where this begins. */
void growth_mark(const char *kind, const char *phase);
__attribute__((noinline)) void growth_mark(const char *kind, const char *phase)
{
    printf("%s %s %ld\n", kind, phase, (long)memory.bytes);
}

void end_phase(const char *phase)
{
    static void (*const volatile mark)(const char *, const char *) = growth_mark;
    mark(phase ? kind_name : "-", phase ? phase : "-");
}

void populate(void)
{
    EACH(i) NEED((entities[i] = KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, (Age)i))).bits);
}

void depopulate(void)
{
    EACH(i) TRY(keel_entity_despawn(world, entities[i]));
}

void give_each_a_type(void)
{
    EACH(i) NEED((entities[i] = keel_entity_spawn(world, &(keel_value){types[i], NULL}, 1)).bits);
}

void measure(const char *name, void (*sweep)(void))
{
    kind_name = name;
    for (count = FEW; count <= MANY; count *= 10) {
        NEED(world = KEEL_WORLD(.threads = 1, .allocator = &memory.allocator));
        TRY(keel_workload_run(frame = keel_workload_create(world, "frame")));
        end_phase(NULL);
        sweep();
        end_phase("remove");
        TRY(keel_world_trim(world));
        end_phase("trim");
        TRY(keel_ctx_status(world));
        TRY(keel_world_destroy(world));
        NEED(memory.bytes == 0);
    }
}

int main(void)
{
    test_allocator_init(&memory);
    for (size_t i = 0; i < MANY; i++) {
        snprintf(names[i], sizeof names[i], "n%04zu", i);
        NEED(types[i] = keel_type_register(KEEL_DESC(
                 keel_type, .name = names[i], .size = sizeof(int32_t), .scalar = KEEL_SCALAR_I32)));
    }
    measure_worlds();
    measure_models();
    return EXIT_SUCCESS;
}
