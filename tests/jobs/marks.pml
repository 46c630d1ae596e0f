/* A model of scheduler/jobs/marks.c: clearing a stale mark hides no work for good.
 *
 * A lane's mark and its cluster's begin stale. One thread pushes a task, one clears the lane's mark
 * and one the cluster's, and a worker parks and takes its last look, all at once. The worker must
 * see the task or be woken, and then find it by the marks.
 *
 * QUIET_MARK sets a mark again but wakes nobody, and must fail. */
bool task, lane_marked = true, cluster_marked = true, parked;

inline set_marks()
{
    if
    :: lane_marked
    :: else -> lane_marked = true
    fi;
    if
    :: cluster_marked
    :: else -> cluster_marked = true
    fi
}

inline announce_again()
{
    if
    :: task ->
        set_marks();
#ifndef QUIET_MARK
        parked = false
#endif
    :: else
    fi
}

active proctype pusher()
{
    task = true;
    set_marks();
    parked = false
}

active proctype lane_clearer()
{
    lane_marked = false;
    announce_again()
}

active proctype cluster_clearer()
{
    cluster_marked = false;
    if
    :: lane_marked -> announce_again()
    :: else
    fi
}

active proctype worker()
{
    bool found;
    do
    :: !found ->
        parked = true;
        found = cluster_marked;
        found = found && lane_marked;
        found = found && task;
        found || !parked
    :: else -> break
    od
}
