/* Keeping and comparing traces. */
#include "tests/model/trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const feature_names[FEATURES] = {
    [FEATURE_ARRANGED] = "arranged types",
    [FEATURE_FULL_AND_PARTIAL_BLOCKS] = "full and partial blocks",
    [FEATURE_SEALING] = "sealing",
    [FEATURE_UNSEALING] = "unsealing",
    [FEATURE_GRADUAL_PLACING] = "gradual placing",
    [FEATURE_TYPE_CHOSEN] = "a type that Keel brought in",
    [FEATURE_TYPE_LET_GO] = "a type that Keel let go",
    [FEATURE_COMPACTING] = "compacting",
    [FEATURE_UNREPAIRED_EDITS] = "edits between arrangings",
    [FEATURE_ARRANGED_SLICES] = "slices of an arranged join",
    [FEATURE_ADDED_AFTER_RESTORE] = "a system added after a restore",
    [FEATURE_RESTORE_BEFORE_RUN] = "a restore between outside writes and their run",
    [FEATURE_CHANGES] = "changes of a watched property",
    [FEATURE_VERIFIED] = "a workload verified",
    [FEATURE_LOOK_IN_LOOP] = "a look inside a loop",
    [FEATURE_SHARED_FLUSH] = "a shared flush",
    [FEATURE_SHARED_ARRANGING] = "a shared flush or arranging of arranged types",
    [FEATURE_CONFINED_SWAP] = "confined users of one type, out of plan order or at once",
    [FEATURE_COST_CUT] = "several slices cut by cost",
    [FEATURE_PIPELINE] = "a pipeline",
    [FEATURE_PIECES] = "a pipeline run in several pieces",
    [FEATURE_PIPELINE_FAILURE] = "a pipeline that went on after a failure",
    [FEATURE_CONFINED_OBSERVED] = "a confined writer of an indexed or watched type",
    [FEATURE_OWN_HANDLE] = "a confined system that used its rows by handle",
    [FEATURE_STRAY_REFUSED] = "a confined system refused another row",
    [FEATURE_SUM] = "a sum accumulated",
    [FEATURE_MIN] = "a minimum accumulated",
    [FEATURE_MAX] = "a maximum accumulated",
    [FEATURE_REAL_SUM] = "doubles accumulated",
    [FEATURE_ACCUMULATION_DROPPED] = "an accumulation with no target",
    [FEATURE_ACCUMULATION_CONFINED] = "accumulations of a confined system",
    [FEATURE_ACCUMULATION_BY_DEPTH] = "accumulations by depth",
    [FEATURE_ACCUMULATION_FAILED] = "accumulations of a failed system",
    [FEATURE_ACCUMULATION_EXCLUSIVE] = "accumulations of an exclusive system",
    [FEATURE_ACCUMULATION_CURSOR] = "accumulations of a cursor",
    [FEATURE_ACCUMULATION_LOCAL] = "accumulations of a local cursor",
    [FEATURE_MAIL] = "a row with events for its entity",
    [FEATURE_KEYED_MAIL] = "a row with events for its key",
    [FEATURE_NO_MAIL] = "a row with an empty optional inbox",
    [FEATURE_MAIL_IN_LIST] = "events in a loop over a list",
    [FEATURE_MAIL_IN_LOOKUP] = "events in a lookup",
    [FEATURE_MAIL_COUNTED] = "rows with events counted",
    [FEATURE_MAIL_AWAITED] = "a condition met by events",
    [FEATURE_MAIL_SHARED] = "events in the inbox terms of several systems",
    [FEATURE_PARENT] = "a row with its parent's value",
    [FEATURE_PARENT_WRITTEN] = "a parent's value written at an earlier depth",
    [FEATURE_DEPTHS_ARRANGED] = "a loop by depth in an arranging world",
    [FEATURE_DEPTHS_SORTED] = "rows sorted by depth",
    [FEATURE_LIST_IN_COLUMN] = "a list that is part of a column",
    [FEATURE_SYMMETRIC_LINK] = "a symmetric link",
    [FEATURE_SELF_LINK] = "a link from an entity to itself",
    [FEATURE_TARGET_REPLACED] = "a link that replaced its source's only one",
    [FEATURE_SOURCE_REPLACED] = "a link that replaced its target's only one",
    [FEATURE_LINKS_REORDERED] = "a last link that took another's place",
    [FEATURE_HUB] = "an entity with hundreds of links",
    [FEATURE_TARGET_DIED] = "a target that died with its source",
    [FEATURE_SOURCE_DIED] = "a source that died with its target",
    [FEATURE_LONG_CASCADE] = "a death that came from a dependent's",
    [FEATURE_LINK_TO_PENDING] = "a queued link to a pending entity",
    [FEATURE_LINK_WRITTEN_BY_SLICE] = "a link overwritten by a slice",
    [FEATURE_LINK_TRACKED] = "a row that a link's tracking let in",
    [FEATURE_TARGET] = "a row with its target's value",
    [FEATURE_COPY_BY_SLICE] = "a prefab instantiated for a split system",
    [FEATURE_MANY_COPIES] = "several copies at once",
    [FEATURE_VARIANT] = "a prefab made from a tree",
    [FEATURE_OVERRIDE] = "a part overridden",
    [FEATURE_INNER_HANDLE] = "a handle of a member copied",
    [FEATURE_INNER_LINK] = "a link between members copied",
    [FEATURE_OUTER_LINK] = "a link to an outsider copied",
    [FEATURE_DISABLED_COPY] = "a disabled copy",
    [FEATURE_COPY_REFUSED] = "a copy refused",
    [FEATURE_NAME_REFUSED] = "a name that was taken",
    [FEATURE_NAME_LOST] = "an orphan that lost its name",
    [FEATURE_FOUND] = "an entity found by its path",
    [FEATURE_LONG_PATH] = "a path of several names",
    [FEATURE_INHERITED] = "an entity disabled with its ancestor",
    [FEATURE_ENABLED] = "an entity enabled again",
    [FEATURE_HIDDEN] = "a row that was hidden",
    [FEATURE_HIDDEN_ROW] = "a hidden entity in a view that names its type",
    [FEATURE_ENTERED] = "an entity that entered a view after the first run",
    [FEATURE_LEFT_ALIVE] = "a live entity that left a view",
    [FEATURE_LEFT_DEAD] = "a dead entity that left a view",
    [FEATURE_DEATHS_READ] = "deaths read",
    [FEATURE_ORDERED] = "an ordered loop over several types"};

void *make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 32;
    void *grown = realloc(items, *capacity * size);
    if (!grown)
        abort();
    return grown;
}

void trace_clear(trace *record)
{
    for (int runner = 0; runner < RUNNERS; runner++)
        record->of[runner].count = 0;
    memset(record->blocked, 0, sizeof record->blocked);
    memset(record->features, 0, sizeof record->features);
    record->fault[0] = 0;
}

void trace_release(trace *record)
{
    for (int runner = 0; runner < RUNNERS; runner++)
        free(record->of[runner].items);
    memset(record, 0, sizeof *record);
}

void trace_fault(trace *record, const char *format, ...)
{
    if (record->fault[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(record->fault, sizeof record->fault, format, arguments);
    va_end(arguments);
}

const char *runner_name(int runner)
{
    static const char *const names[] = {"s0",     "s1",      "s2",    "s3",     "s4",    "s5",
                                        "s6",     "s7",      "set0",  "set1",   "when0", "when1",
                                        "when2",  "when3",   "when4", "when5",  "when6", "when7",
                                        "cursor", "outside", "flush", "barrier"};
    _Static_assert(sizeof names / sizeof *names == BARRIER + 1, "a name for each");
    return names[runner];
}

static const char *note_name(const note *item)
{
    static const char *const names[NOTE_KINDS - OP_KINDS] = {
        "slice",       "end",       "row",      "columns",        "listed",
        "outcome",     "result",    "firing",   "sum of changes", "commands",
        "chunk",       "row order", "counters", "message",        "changes",
        "timer count", "hash"};
    if (!item)
        return "nothing";
    return item->kind < OP_KINDS ? op_rules[item->kind].name : names[item->kind - OP_KINDS];
}

void trace_differ(trace *record, int runner, size_t at, const note *actual, const note *expected)
{
    const note *either = expected ? expected : actual;
    trace_fault(record, "frame %u, %s, note %zu: %s %llx, but expected %s %llx",
                either ? either->frame : 0, runner_name(runner), at, note_name(actual),
                actual ? (unsigned long long)actual->seen : 0, note_name(expected),
                expected ? (unsigned long long)expected->seen : 0);
}

static const note *note_at(const notes *list, size_t at)
{
    return at < list->count ? &list->items[at] : NULL;
}

void trace_compare(trace *actual, const trace *expected)
{
    int first = NONE;
    size_t first_at = 0;
    uint32_t first_frame = UINT32_MAX;
    for (int runner = 0; runner < RUNNERS; runner++) {
        const notes *one = &actual->of[runner];
        const notes *other = &expected->of[runner];
        size_t at = 0;
        while (at < one->count && at < other->count &&
               !memcmp(&one->items[at], &other->items[at], sizeof(note)))
            at++;
        const note *differing = note_at(at < other->count ? other : one, at);
        if (differing && differing->frame < first_frame) {
            first = runner;
            first_at = at;
            first_frame = differing->frame;
        }
    }
    if (first != NONE)
        trace_differ(actual, first, first_at, note_at(&actual->of[first], first_at),
                     note_at(&expected->of[first], first_at));
}
