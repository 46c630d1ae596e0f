/* A model of scheduler/jobs/sleep.c: no wake-up is lost.
 *
 * A submitter pushes as many tasks as there are workers, and waits without helping. Each task
 * blocks until all have begun, so the wait ends only if every worker wakes. A lost wake-up shows as
 * a deadlock. With CORES below 3 the pool is crowded, and workers nap.
 *
 * The protocol's plain stores publish a task or set a parked flag. Each waits in its thread's buffer
 * until the hardware, a sequentially consistent ordering or a read-modify-write drains it.
 *
 * WEAK_PUSH, WEAK_PARK and WEAK_WAIT each make one of those stores a release store. NO_HAND_OVER
 * lets the last searcher keep quiet when it finds work. Each must fail. */
#ifndef CORES
#define CORES 3
#endif
#define WORKERS 2
#define THREADS (WORKERS + 1)
#define WAITER WORKERS /* The submitter's lane. */
#define CROWDED (THREADS - parked_workers > CORES)

byte pushed, begun, pending;
short searchers = WORKERS, parked_workers;
bool napping;
bool parked[THREADS];
byte events[THREADS];

bool buffered_push;
bool buffered_park[THREADS];

active proctype hardware()
{
end:
    do
    :: atomic { buffered_push -> pushed++; buffered_push = false }
    :: atomic { buffered_park[0] -> parked[0] = true; buffered_park[0] = false }
    :: atomic { buffered_park[1] -> parked[1] = true; buffered_park[1] = false }
    :: atomic { buffered_park[2] -> parked[2] = true; buffered_park[2] = false }
    od
}

inline drain(thread)
{
    !buffered_park[thread] && (thread != WAITER || !buffered_push)
}

inline unpark(lane)
{
    atomic { won = parked[lane]; parked[lane] = false }
}

inline unpark_as_searcher(lane)
{
    unpark(lane);
    if
    :: won -> searchers++; parked_workers--
    :: else
    fi
}

inline sleep_while_parked(timed)
{
    drain(self);
    do
    :: count = events[self];
        if
        :: atomic { !parked[self] -> count = 0 }; break
        :: parked[self] ->
            if
            :: events[self] != count
            :: timed -> count = 0; unpark_as_searcher(self); break
            fi
        fi
    od
}

inline wake_workers(helpers)
{
    if
    :: napping -> won = THREADS - parked_workers >= CORES
    :: else -> won = false
    fi;
    if
    :: won -> wanted = 0
    :: else -> wanted = helpers - searchers
    fi;
    do
    :: wanted > 0 && other < WORKERS ->
        if
        :: parked[other] -> drain(self); unpark_as_searcher(other)
        :: else -> won = false
        fi;
        if
        :: won -> events[other]++; wanted = (CROWDED -> 0 : wanted - 1)
        :: else
        fi;
        other++
    :: else -> break
    od;
    atomic { other = 0; wanted = 0; won = false }
}

inline park_searcher()
{
    searchers--;
    parked_workers++;
    buffered_park[self] = true;
#ifndef WEAK_PARK
    drain(self);
#endif
}

active [WORKERS] proctype worker()
{
    byte self = _pid - 1, count, other;
    short wanted;
    bool won;

    /* Searching. A look may miss a task that is there, as when a steal loses a race. */
    do
    :: atomic { begun < pushed -> begun++ }; break
    :: park_searcher();
        if
        :: begun < pushed -> drain(self); unpark_as_searcher(self)
        :: else -> won = false
        fi;
        if
        :: won
        :: else ->
            sleep_while_parked(false);
            if
            :: CROWDED -> atomic { won = !napping; napping = true }
            :: else -> won = false
            fi;
            if
            :: won -> park_searcher(); sleep_while_parked(true); napping = false
            :: else
            fi
        fi;
        won = false
    od;

    atomic { won = searchers <= 1; searchers-- };
#ifndef NO_HAND_OVER
    if
    :: won && parked_workers > 0 ->
        if
        :: begun < pushed -> wake_workers(2)
        :: else
        fi
    :: else
    fi;
#endif

    begun == WORKERS;
    atomic { pending--; won = pending == 0 };
    if
    :: won -> unpark(WAITER)
    :: else
    fi;
    if
    :: won -> events[WAITER]++
    :: else
    fi
}

active proctype submitter()
{
    byte self = WAITER, count, other, sent;
    short wanted;
    bool won;

    do
    :: sent < WORKERS ->
        drain(self);
        atomic { pending++; sent++ };
        buffered_push = true;
#ifndef WEAK_PUSH
        drain(self);
#endif
        if
        :: parked_workers > 0 -> wake_workers(1)
        :: else
        fi
    :: else -> break
    od;

    drain(self);
    buffered_park[self] = true;
#ifndef WEAK_WAIT
    drain(self);
#endif
    if
    :: pending > 0 -> sleep_while_parked(false)
    :: else
    fi;
    assert(pending == 0)
}
