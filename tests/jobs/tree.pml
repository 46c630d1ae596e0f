/* A model of how scheduler/jobs/sleep.c wakes a sleeping pool: as a tree, and not as a chain.
 *
 * There is a task for each of 14 workers, in two clusters. A woken worker takes one latency to
 * arrive, which is so long that the others have by then done all that they can. Workers are counted
 * rather than named. All must be at work after three latencies: 2, then 4, then 8.
 *
 * CHAIN lets only a cluster's last searcher wake others, and must fail. */
#define SIZE 7
#define WORKERS (2 * SIZE)
#define FAN_OUT 2

byte parked[2] = SIZE;
byte coming[2], arrived[2]; /* Together, the cluster's searchers. */
byte ending[2];             /* Searchers that hold a task. */
byte owed[2];               /* Wake-ups that the cluster's workers have yet to send. */
byte tasks = WORKERS, latencies;

#define SEARCHERS(cluster) (coming[cluster] + arrived[cluster] + ending[cluster])
#ifdef CHAIN
#define WAKES(cluster) (SEARCHERS(cluster) == 0)
#else
#define WAKES(cluster) true
#endif

active [2] proctype cluster()
{
    byte home = _pid, other = 1 - _pid;
end:
    do
    :: d_step { arrived[home] && tasks -> arrived[home]--; tasks--; ending[home]++ }
    :: d_step {
            ending[home] -> ending[home]--;
            owed[home] = owed[home] + (WAKES(home) && tasks -> FAN_OUT : 0)
        }
    :: d_step { owed[home] && parked[home] -> owed[home]--; parked[home]--; coming[home]++ }
    :: d_step {
            owed[home] && !parked[home] && parked[other];
            owed[home]--; parked[other]--; coming[other]++
        }
    :: d_step { owed[home] && !parked[home] && !parked[other] -> owed[home] = 0 }
    od
}

active proctype clock()
{
    owed[0] = FAN_OUT;
    do
    :: timeout ->
        if
        :: d_step {
                tasks;
                assert(latencies < 3);
                latencies++;
                arrived[0] = coming[0]; arrived[1] = coming[1];
                coming[0] = 0; coming[1] = 0
            }
        :: else -> break
        fi
    od
}
