/* Platform: how many processors this process may keep busy. */
#ifndef KEEL_SCHEDULER_JOBS_CORES_H
#define KEEL_SCHEDULER_JOBS_CORES_H

/* How many keel_processors_usable() gives, cut to the CPU quota. At least 1. */
unsigned keel_cores_usable(void);

/* Cuts `cores` to the tightest cgroup v1 or v2 quota on the process or on a group above it, rounded
 * up. What cannot be read or parsed is no limit. `root` goes before every path: "" in real use. */
unsigned keel_cores_within_quota(unsigned cores, const char *root);

#endif
