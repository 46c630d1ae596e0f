/* The reference model: a serial ECS that is too plain to be wrong. It has one record per entity,
 * finds everything by scanning, never forgets a log entry, and uses nothing of the library.
 *
 * Keel leaves open the order in which a loop visits rows, and where slices begin. The model reads
 * those choices from a trace of Keel, checks that they are legal, and predicts all the rest. */
#ifndef KEEL_TESTS_MODEL_MODEL_H
#define KEEL_TESTS_MODEL_MODEL_H

#include "tests/model/script.h"

#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

typedef LIST(handle) handles;

/* A link, as one of its ends has it. */
typedef struct link_end {
    handle other;
    value value;
} link_end;

typedef LIST(link_end) link_list;

typedef struct cell {
    bool present;
    value value;
    uint64_t inserted, modified; /* By the model's clock. */
} cell;

/* Record 0 is no entity, and holds the uniques and reductions. */
typedef struct record {
    handle entity; /* Its present or latest. */
    bool alive;
    bool whole; /* It is being spawned or stripped, which is one event to the books. */
    bool due;   /* The loop under way has yet to visit it. */
    handle parent;
    cell cells[TYPES];
    link_list targets[NAMED - FIRST_LINK], sources[NAMED - FIRST_LINK];
    value mail[FLOAT_SUM - FIRST_EVENT]; /* What the present runner has yet to see. */
    cell known;                          /* The watched property, as it was last noticed. */
} record;

typedef enum log_kind {
    LOG_EVENTS,
    LOG_REMOVED,
    LOG_DELETED,
    LOG_KINDS
} log_kind;

typedef struct entry {
    int type;
    handle entity;
    value value;
    size_t sender; /* The number of the call whose pending handles it may hold. */
} entry;

typedef LIST(entry) entries;

typedef struct command {
    request asked;
    int runner;
    size_t sender;
    uint64_t time; /* When it was queued. */
} command;

/* Times are in half steps. */
typedef struct timer {
    uint64_t name; /* 0 once it has ended. */
    uint64_t time, period;
    int phase;
    entry event;
} timer;

/* A change of the watched type that waits for the driver to call its handler. */
typedef struct waiting_change {
    handle entity;
    uint64_t hash;
} waiting_change;

/* What a runner has seen. */
typedef struct window {
    uint64_t since;
    size_t read[LOG_KINDS][TYPES];
    size_t deaths;
} window;

/* What a runner knows of a view that it reacts to. */
typedef struct reaction {
    handles members; /* When its last run started: by index, with 0 for one that was not in it. */
    handles present; /* The same for the run under way. */
    answer entered, left; /* In the run under way. */
} reaction;

typedef struct model {
    const program *source;
    LIST(record) records;
    LIST(handle) dead;     /* The latest to die is the first to be reused. */
    LIST(handle) children; /* All that have a parent. Siblings are in order. */
    handles deaths;
    reaction reactions[RUNNERS][VIEWS];
    entries logs[LOG_KINDS][TYPES];
    entries outbox;        /* The events and the parts of reductions of the running system. */
    LIST(request) amounts; /* What the running system has accumulated. */
    value keyed_mail[FLOAT_SUM - FIRST_EVENT][KEYS];
    mask mail_readers[FLOAT_SUM - FIRST_EVENT]; /* Systems that have had a row with events. */
    handle last_parent;                         /* Of the latest row of a loop by depth. */
    LIST(command) commands;
    LIST(timer) timers; /* In the order of posting. */
    uint64_t time, steps, firings, posts;
    LIST(waiting_change) waiting;
    uint64_t handled_sum;       /* Of those that the handler has had in this frame. */
    uint64_t change_sum;        /* Of those that the witness has not read. */
    uint64_t tally[KEYS][KEYS]; /* By new key, then stratum. */
    uint64_t books[BOOKS][KEYS];
    mask groups;
    uint64_t clock;
    size_t calls;
    window windows[RUNNERS];
    window starts[RUNNERS]; /* The clock and the ends of the logs when each last began. */
    uint64_t skipped[RUNNERS], dropped[RUNNERS];
    trace *keel; /* Faults go here. */
    size_t positions[RUNNERS];
} model;

typedef struct model_call {
    call call;
    model *world;
    size_t number;
    size_t spawns;  /* Queued so far. */
    mask held;      /* The types of the loop under way. */
    size_t depth;   /* Of its slice. */
    answer failure; /* The first. */
} model_call;

static inline model *world_of(call *self)
{
    return ((model_call *)self)->world;
}

static inline void model_reach(model *world, feature kind, bool reached)
{
    world->keel->features[kind] += reached;
}

/* Runs the program, and records in Keel's trace the first disagreement. */
void model_check(const program *source, trace *keel);

/* ---- model_world.c ---- */

void model_open(model *world, const program *source, trace *keel);
void model_close(model *world);

/* Null if the entity is dead. */
record *model_find(model *world, handle entity);

/* Null if it is not there. */
cell *model_cell(model *world, handle entity, int type);
value model_read(model *world, handle entity, int type);

/* What is left of a value in a type of that shape. */
value model_fit(const model *world, int type, value item);

handle model_spawn(model *world);
void model_set(model *world, handle entity, int type, value item);

/* The same through a pointer, which a watch notices only later. */
void model_write(model *world, handle entity, int type, value item);

void model_remove(model *world, handle entity, int type, bool deleted);
void model_strip(model *world, handle entity);
void model_despawn(model *world, handle entity);
void model_despawn_tree(model *world, handle root);
status model_attach(model *world, handle child, handle parent, handle next);
size_t model_depth(model *world, handle entity);

/* Makes a root the child before `next`, or the last, with no check and no thought for disabling. */
void model_adopt(model *world, handle child, handle parent, handle next);

/* Appends a parent's children to a list, in their order. */
void model_list_children(model *world, handle parent, handles *list);

/* The first of a parent's children that the loop under way has yet to visit, or 0. */
handle model_first_due_child(model *world, handle parent);

/* ---- model_links.c ---- */

const link_list *model_targets(model *world, handle source, int type);

/* Both ends are alive. */
void model_link(model *world, handle source, handle target, int type, value item);

/* Appends the entities that die with one, in the order of their deaths. */
void model_list_dependents(model *world, handle root, handles *list);

/* Deletes the links from and to an entity, and leaves it its cells. */
void model_cut_links(model *world, handle entity);

/* Any op whose type is a link type, or its command at the flush. */
answer model_use_links(model *world, const request *asked);

answer model_set_links(call *self, const request *asked);

/* ---- model_names.c ---- */

/* An entity's name, or 0. */
uint32_t model_name(model *world, handle entity);

/* Whether a child of `parent`, or a root, has the name and is not `owner`. */
bool model_name_is_taken(model *world, handle parent, uint32_t name, handle owner);

status model_set_name(model *world, handle entity, uint32_t name);
answer model_follow_path(model *world, handle from, const uint32_t *path);
answer model_spell_path(model *world, handle from, handle entity);

/* ---- model_hiding.c ---- */

/* Whether it has a type that hides, other than those that are `named`. */
bool model_is_hidden(model *world, handle entity, mask named);

/* Tracking tells again of all that an entity has, once a type no longer hides it. */
void model_announce(model *world, handle entity);

/* ITSELF and DESCENDANTS, as far as they hold. */
uint32_t model_own_reasons(model *world, handle entity);

/* Gives an entity its own reasons, and brings its tree's inherited ones up to date. */
void model_disable(model *world, handle entity, uint32_t own);

/* ---- model_prefabs.c ---- */

/* Creates a prefab, or instantiates one `count` times. */
answer model_copy_tree(model *world, const request *asked);

/* ---- model_reactions.c ---- */

/* As a runner's run starts, and as it ends without failing. */
void model_compare_views(model *world, int runner);
void model_remember_views(model *world, int runner);

answer model_read_deaths(model *world, int runner);

/* ---- model_views.c ---- */

/* Sorts the events that a runner has yet to see by address, for its inbox terms. */
void model_sort_mail(model *world, int runner);

bool model_matches(model *world, const view_spec *view, handle entity, int runner);
size_t model_count(model *world, const view_spec *view, int runner);

/* Marks the rows of a view as due, and later checks that none is left. */
void model_expect_rows(model *world, const view_spec *view, int runner);
void model_check_rows(model *world, int runner, int frame);

/* Takes Keel's choice of the next row, if it is a legal one. */
record *model_next_row(call *self);

void model_loop(call *self);
bool model_look_up(call *self, const view_spec *view, handle entity);

/* ---- model_bulk.c ---- */

/* Applies what a runner has accumulated, as it ends. */
void model_accumulate(model *world, stage *scene, int runner, bool failed);

/* The ops that take a list of entities. */
answer model_change_many(call *self, const request *asked);

/* ---- model_ops.c ---- */

extern const ecs model_ecs;

/* Compares a note with Keel's next. */
void model_note(model *world, int runner, int frame, unsigned kind, uint64_t seen);

/* Whether Keel's next note is of this kind, and what it says. */
bool model_peek(model *world, int runner, int frame, unsigned kind, uint64_t *seen);

/* The value of one type that a request gives. */
value model_value_of(const model *world, const request *asked, int type);

/* Spawns an entity with a request's components. */
handle model_spawn_with(model *world, const request *asked);

/* ---- model_watch.c ---- */

/* A setter has given an entity a type or a new value of it, or taken it away. */
void model_notice(model *world, handle entity, int type);

/* Notices what was written through pointers and columns. */
void model_notice_all(model *world);

/* The stratum of an entity that the books count, or NONE. */
int model_stratum(model *world, handle entity);

/* Enters in the books that an entity has gone from one such answer to another. */
void model_book(model *world, int before, int after);
void model_end_spawn(model *world, handle entity);
uint64_t model_count_tally(model *world, const request *asked, bool with_pending);

/* ---- model_timers.c ---- */

answer model_post(model_call *self, const request *asked);
void model_add_timer(model *world, const request *asked, uint64_t now);
void model_cancel(model *world, timer_name name);
answer model_read_clock(model *world, timer_name name);
void model_fire_until(model *world, stage *scene, uint64_t time, bool before_step);
void model_handle_changes(model *world);

/* ---- model_flush.c ---- */

/* Applies or drops the queued commands, and returns the first failure. */
status model_flush(model *world, bool apply);

#endif
