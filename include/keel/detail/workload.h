/* What the macros of workload.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_WORKLOAD_H
#define KEEL_DETAIL_WORKLOAD_H

#include <keel/workload.h>

#define KEEL_SYSTEM_0_(run) #run, run, KEEL_GUARDED_(keel_system_desc, KEEL_NULL_)
#define KEEL_SYSTEM_1_(run, ...) \
#run, run, KEEL_GUARDED_(keel_system_desc, KEEL_DESC_1_(keel_system_desc, __VA_ARGS__))

#endif
