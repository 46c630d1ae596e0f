/* The rule by which a buffer shrinks after a burst. */
#include "base/survey.h"

#include "base/error.h"

enum {
    /* Capacity grows by doubling, so a steady load uses more than a quarter of it. */
    BUSY_SHARE = 4,
    LONGEST_LEARNED_PAUSE = 1 << 30
};

/* A burst has needed the capacity that the buffer freed. If bursts recur, the buffer now waits
 * longer than the pause between them before it shrinks again. */
static void learn_pause(keel_demand *demand, uint32_t now)
{
    uint32_t pause = now - demand->burst_at;
    bool recurs =
        pause <= KEEL_LONGEST_PAUSE ||
        (pause / 2 <= demand->pause && demand->pause / 2 <= pause && pause < LONGEST_LEARNED_PAUSE);
    demand->extra_wait = recurs ? pause + pause / 8 : 0;
    demand->pause = pause;
    demand->shrunk_from = 0;
}

static bool has_decayed(keel_demand *demand, size_t capacity, uint32_t now)
{
    if (demand->peak > capacity / BUSY_SHARE) {
        if (demand->shrunk_from && demand->peak > demand->shrunk_from / BUSY_SHARE)
            learn_pause(demand, now);
        demand->busy_at = now;
        demand->peak = 0;
        return false;
    }
    if (now - demand->busy_at < KEEL_QUIET_RUNS + demand->extra_wait)
        return false;
    *demand = (keel_demand){.shrunk_from = capacity,
                            .busy_at = now,
                            .burst_at = demand->busy_at,
                            .pause = demand->pause};
    return true;
}

bool keel_survey_buffer(keel_survey *survey, keel_demand *demand, size_t count, size_t capacity,
                        size_t size)
{
    survey->visits++;
    keel_survey_count(survey, capacity * size);
    if (survey->purpose == KEEL_SURVEY_TRIM) {
        if (demand)
            *demand = (keel_demand){.busy_at = survey->now};
        return count < capacity;
    }
    if (survey->purpose == KEEL_SURVEY_MEASURE || !demand || capacity * size <= KEEL_SMALL_BUFFER)
        return false;
    survey->may_decay = true;
    keel_demand_note(demand, count);
    return has_decayed(demand, capacity, survey->now);
}

void *keel_survey_array(keel_survey *survey, keel_demand *demand, void *items, size_t count,
                        size_t *capacity, size_t size)
{
    if (!keel_survey_buffer(survey, demand, count, *capacity, size))
        return items;
    if (!count) {
        keel_release(survey->allocator, items, *capacity, size, KEEL_CACHE_LINE);
        *capacity = 0;
        return NULL;
    }
    void *moved = keel_resize(survey->allocator, items, *capacity, count, size, KEEL_CACHE_LINE);
    if (!moved) {
        survey->status = KEEL_ERROR_MEMORY;
        return items;
    }
    *capacity = count;
    return moved;
}
