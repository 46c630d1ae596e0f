/* A model of scheduler/jobs/deque.h: no task is lost, taken twice or invented.
 *
 * The owner's plain stores wait in a buffer that drains at any time, in order. A sequentially
 * consistent store, or a compare-and-swap, empties it. Thieves make no plain stores. The owner
 * pushes and pops in every order, over a ring small enough to be lapped.
 *
 * WEAK_POP makes the pop's claim a release store. WEAK_PUSH lets the store of bottom overtake the
 * store of the slot, as a relaxed one may. Each must fail. */
#define CAPACITY 2
#define TASKS 4
#define BOTTOM CAPACITY /* Its address; the slots come first. */

byte memory[CAPACITY + 1];
byte owner_view[CAPACITY + 1]; /* A thread sees its own stores at once. */
byte top;
chan buffer = [4] of { byte, byte };
bool taken[TASKS + 1];
byte total;

inline store(address, value)
{
    atomic { buffer ! address, value; owner_view[address] = value }
}

inline drain()
{
    empty(buffer)
}

inline take(task)
{
    assert(task != 0 && !taken[task]);
    taken[task] = true;
    total++
}

active proctype hardware()
{
    byte address, value;
end:
    do
    :: atomic { buffer ? address, value; memory[address] = value; address = 0; value = 0 }
    od
}

active proctype owner()
{
    byte next = 1, bottom, seen;
    do
    :: next <= TASKS && owner_view[BOTTOM] - top < CAPACITY -> /* Push. */
        bottom = owner_view[BOTTOM];
#ifdef WEAK_PUSH
        store(BOTTOM, bottom + 1);
        store(bottom % CAPACITY, next);
#else
        store(bottom % CAPACITY, next);
        store(BOTTOM, bottom + 1);
#endif
        drain();
        next++
    :: owner_view[BOTTOM] != top -> /* Pop. */
        bottom = owner_view[BOTTOM] - 1;
        store(BOTTOM, bottom);
#ifndef WEAK_POP
        drain();
#endif
        seen = top;
        if
        :: bottom > seen -> atomic { take(owner_view[bottom % CAPACITY]) }
        :: else ->
            if
            :: bottom == seen ->
                drain();
                atomic {
                    if
                    :: top == seen -> top++; take(owner_view[bottom % CAPACITY])
                    :: else
                    fi
                }
            :: else
            fi;
            store(BOTTOM, bottom + 1)
        fi;
        seen = 0
    :: next > TASKS && owner_view[BOTTOM] == top -> break
    od;
    assert(total == TASKS)
}

active [2] proctype thief()
{
    byte place, task;
end:
    do
    :: place = top;
        if
        :: memory[BOTTOM] > place ->
            task = memory[place % CAPACITY];
            atomic {
                if
                :: top == place -> top++; take(task)
                :: else
                fi;
                place = 0;
                task = 0
            }
        :: atomic { memory[BOTTOM] <= place -> place = 0 }
        fi
    :: break
    od
}
