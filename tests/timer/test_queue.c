/* The radix heap, against a plain list. */
#include "tests/support/test.h"
#include "timer/queue.h"

#include <math.h>

enum {
    MOST = 600
};

typedef struct model {
    keel_timer_entry entries[MOST]; /* In the order that they came. */
    size_t count;
} model;

static void remove_at(model *list, size_t place)
{
    list->count--;
    memmove(&list->entries[place], &list->entries[place + 1],
            (list->count - place) * sizeof *list->entries);
}

static bool is_kept(void *user, keel_timer_entry entry)
{
    (void)user;
    return entry.slot % 3 != 0;
}

static double draw_time(uint64_t *seed, double now)
{
    uint64_t bits = test_random(seed);
    double share = (double)(bits >> 11) * 0x1p-53;
    const double times[] = {now,
                            ceil(now) + (double)(bits >> 62),
                            now + share,
                            nextafter(now, INFINITY),
                            now + ldexp(share, (int)(bits >> 8 & 63) - 50),
                            bits % 64 == 5 ? now * share : now + 9 * share};
    return times[bits % 6];
}

static void pop_both(keel_timer_queue *queue, model *list, double *now)
{
    size_t first = 0;
    for (size_t i = 1; i < list->count; i++)
        if (list->entries[i].key < list->entries[first].key)
            first = i;
    keel_timer_entry wanted = list->entries[first];
    REQUIRE(!wanted.key || !keel_timer_queue_first(queue, wanted.key - 1));
    const keel_timer_entry *entry = keel_timer_queue_first(queue, wanted.key);
    REQUIRE(entry && entry->slot == wanted.slot && entry->key == wanted.key);
    keel_timer_queue_drop_first(queue);
    *now = keel_timer_time(wanted.key);
    remove_at(list, first);
}

TEST(entries_come_out_by_time_and_then_first_in_first_out)
{
    static keel_timer_queue queue;
    static model list;
    uint64_t seed = 7;
    double now = 0;
    for (uint32_t turn = 0; turn < 60000; turn++) {
        bool filling = turn / 2000 % 2 == 0;
        if (list.count < MOST && test_random(&seed) % 10 < (filling ? 7U : 3U)) {
            keel_timer_entry entry = {keel_timer_key(draw_time(&seed, now)), 0, turn};
            REQUIRE(keel_timer_queue_reserve(&queue, &keel_default_allocator, list.count + 1) ==
                    KEEL_OK);
            keel_timer_queue_push(&queue, entry);
            list.entries[list.count++] = entry;
        } else if (list.count) {
            pop_both(&queue, &list, &now);
        }
        if (turn % 1700 == 0) {
            keel_timer_queue_filter(&queue, is_kept, NULL);
            for (size_t i = list.count; i-- > 0;)
                if (!is_kept(NULL, list.entries[i]))
                    remove_at(&list, i);
        }
        REQUIRE(queue.count == list.count && queue.blocks.count <= queue.blocks.capacity);
    }
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &queue.blocks);
}

TEST(entries_that_overflow_the_sorted_front_keep_their_order)
{
    static keel_timer_queue queue;
    static model list;
    uint64_t seed = 11;
    uint32_t slot = 0;
    size_t spills = 0;
    double now = 1024;
    REQUIRE(keel_timer_queue_reserve(&queue, &keel_default_allocator, MOST) == KEEL_OK);
    for (size_t round = 0; round < 24; round++) {
        /* Many ties in one bucket, and then more of them among those already sorted. */
        double start = ceil(now / 16) * 16 + 16;
        for (size_t count = 0; count < 500; count++) {
            if (count == 2 + 10 * round || count % 50 == 49)
                pop_both(&queue, &list, &now);
            double time = start + (double)(test_random(&seed) % (round % 2 ? 40 : 4000)) / 4096;
            keel_timer_entry entry = {keel_timer_key(time), 0, slot++};
            bool full = queue.end == KEEL_QUEUE_FRONT && queue.first < queue.end;
            keel_timer_queue_push(&queue, entry);
            spills += full && queue.first == queue.end;
            list.entries[list.count++] = entry;
        }
        while (list.count)
            pop_both(&queue, &list, &now);
    }
    CHECK(spills > 0);
    CHECK_EQUAL(queue.count, 0);
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &queue.blocks);
}
