/* Platform: how many processors this process may keep busy. */
#ifndef KEEL_SCHEDULER_JOBS_CORES_H
#define KEEL_SCHEDULER_JOBS_CORES_H

/* The number of processors in keel_processors_usable(), limited by the CPU quota. At least 1. */
unsigned keel_cores_usable(void);

/* Limits `cores` to the tightest cgroup v1 or v2 quota, rounded up, of the process's cgroup and its
 * ancestors. A file that cannot be read or parsed sets no limit. `root` is put before every path,
 * for tests; it is "" in real use. */
unsigned keel_cores_within_quota(unsigned cores, const char *root);

#endif
