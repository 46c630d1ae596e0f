/* A model of scheduler/jobs/sleep.c: no wake-up is lost.
 *
 * A submitter pushes as many tasks as there are workers, and waits without helping. Each task
 * blocks until all have begun, so the wait ends only if every worker wakes. A lost wake-up shows as
 * a deadlock. A cluster has SIZE workers. With CORES below 3 the pool is crowded, and workers nap.
 *
 * The protocol's plain stores publish a task or set the waiter's parked flag. Each waits in the
 * submitter's buffer until the hardware, a sequentially consistent ordering or a read-modify-write
 * drains it.
 *
 * WEAK_PUSH and WEAK_WAIT each make one of those stores a release store. NO_HAND_OVER lets a searcher
 * keep quiet when it finds work. NO_RELIST takes a cluster off the list without a second look. Each
 * must fail. */
#ifndef CORES
#define CORES 3
#endif
#ifndef SIZE
#define SIZE 2
#endif
#define WORKERS 2
#define CLUSTERS (WORKERS / SIZE)
#define THREADS (WORKERS + 1)
#define CROWDED (THREADS - sleepers > CORES)
#define NAPPER_SUFFICES (THREADS - sleepers >= CORES)
#define BIT(i) (1 << (i))
#define MEMBERS(cluster) ((BIT(SIZE) - 1) << (cluster) * SIZE)
#define HOME (self / SIZE)

byte pushed, begun, pending;
byte parked, asleep, signalled; /* A bit for each worker. A cluster's bits and count are one word. */
byte searchers[CLUSTERS] = SIZE;
byte listed, sleepers;
bool napping, waiter_parked, waiter_signalled;
bool buffered_push, buffered_park;

active proctype hardware()
{
end:
    do
    :: d_step { buffered_push -> pushed++; buffered_push = false }
    :: d_step { buffered_park -> waiter_parked = true; buffered_park = false }
    od
}

/* Sets `won` if the worker was parked, and `slept` if it was asleep too. */
inline unpark(who)
{
    atomic {
        won = (parked & BIT(who)) != 0;
        slept = (asleep & BIT(who)) != 0;
        searchers[who / SIZE] = searchers[who / SIZE] + won;
        parked = parked & ~BIT(who);
        asleep = asleep & ~BIT(who)
    };
    if
    :: atomic { slept -> sleepers-- }
    :: else
    fi
}

inline wake_workers(home, wanted)
{
    if
    :: napping -> won = NAPPER_SUFFICES
    :: else -> won = false
    fi;
    d_step { helpers = wanted; left = (won -> 0 : listed | BIT(home)) };
    do
    :: d_step {
            left && helpers > 0 && !seen;
            other = (left & BIT(home) -> home : 1 - home);
            left = left & ~BIT(other);
            helpers = helpers - searchers[other];
            seen = parked & MEMBERS(other)
        }
    :: d_step {
            seen && helpers > 0;
            other = (seen & 1 -> 0 : 1);
            seen = seen & ~BIT(other);
            helpers--
        };
        !buffered_push || self < WORKERS;
        unpark(other);
        if
        :: atomic { slept -> signalled = signalled | BIT(other) }
        :: else
        fi;
        helpers = (CROWDED -> 0 : helpers)
    :: d_step {
            helpers <= 0 || (!left && !seen);
            helpers = 0; left = 0; seen = 0; other = 0; won = false; slept = false
        };
        break
    od
}

inline park_searcher(sleeping)
{
    d_step {
        searchers[HOME]--;
        parked = parked | BIT(self);
        asleep = asleep | (sleeping -> BIT(self) : 0)
    };
    if
    :: listed & BIT(HOME)
    :: else -> listed = listed | BIT(HOME)
    fi
}

inline sleep_while_parked(timed)
{
    do
    :: !(parked & BIT(self)) -> break
    :: parked & BIT(self) ->
        if
        :: d_step { signalled & BIT(self) -> signalled = signalled & ~BIT(self) }
        :: timed -> break
        fi
    od
}

inline unlist_if_awake()
{
    if
    :: parked & MEMBERS(HOME)
    :: else ->
        listed = listed & ~BIT(HOME);
#ifndef NO_RELIST
        if
        :: parked & MEMBERS(HOME) -> listed = listed | BIT(HOME)
        :: else
        fi
#endif
    fi
}

/* The worker may rest for any length of time before it begins this. */
inline sleep_unless_unparked()
{
    sleepers++;
    if
    :: d_step { parked & BIT(self) -> asleep = asleep | BIT(self) };
        sleep_while_parked(false);
        if
        :: CROWDED -> d_step { won = !napping; napping = true }
        :: else -> won = false
        fi;
        if
        :: won ->
            sleepers++;
            park_searcher(true);
            sleep_while_parked(true);
            unpark(self);
            napping = false
        :: else
        fi
    :: !(parked & BIT(self)) -> sleepers--
    fi
}

active [WORKERS] proctype worker()
{
    byte self = _pid - 1, other, left, seen;
    short helpers;
    bool won, slept, woken;

    /* Searching. A look may miss a task that is there, as when a steal loses a race. */
    do
    :: d_step { begun < pushed -> begun++ }; break
    :: park_searcher(false);
        if
        :: begun < pushed -> unpark(self)
        :: else -> sleep_unless_unparked()
        fi;
        atomic { won = false; slept = false; woken = true };
        unlist_if_awake()
    od;

    atomic { won = woken || searchers[HOME] == 1; searchers[HOME]-- };
#ifndef NO_HAND_OVER
    if
    :: won && listed ->
        if
        :: begun < pushed -> wake_workers(HOME, (woken -> 9 : 2))
        :: else
        fi
    :: else
    fi;
#endif

    atomic { begun == WORKERS; woken = false; pending--; won = pending == 0 };
    if
    :: won -> d_step { won = waiter_parked; waiter_parked = false }
    :: else
    fi;
    if
    :: won -> waiter_signalled = true
    :: else
    fi
}

active proctype submitter()
{
    byte self = WORKERS, other, left, seen, sent;
    short helpers;
    bool won, slept;

    do
    :: d_step { sent < WORKERS && !buffered_push -> pending++; sent++; buffered_push = true };
#ifndef WEAK_PUSH
        !buffered_push;
#endif
        if
        :: listed -> wake_workers(0, 1)
        :: else
        fi
    :: d_step { sent == WORKERS && !buffered_push -> buffered_park = true }; break
    od;

#ifndef WEAK_WAIT
    !buffered_park;
#endif
    if
    :: pending > 0 -> !buffered_park; waiter_signalled || !waiter_parked
    :: else
    fi;
    assert(pending == 0)
}
