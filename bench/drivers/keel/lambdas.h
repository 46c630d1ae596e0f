/* The systems that Keel's driver has in C++ too, and the lived-in types that both languages use. */
#ifndef KEEL_BENCH_KEEL_LAMBDAS_H
#define KEEL_BENCH_KEEL_LAMBDAS_H

#include "bench/scenes/lived_in.h"

#include <keel/keel.h>

KEEL_COMPONENT(Key, bits);
KEEL_COMPONENT(Force, x, y, z);
KEEL_COMPONENT(Rotation, cosine, sine);
KEEL_COMPONENT(Bounds, low, high);
KEEL_COMPONENT(Transform, basis, origin);
KEEL_COMPONENT(Life, points, most);
KEEL_COMPONENT(Armour, weight);
KEEL_COMPONENT(Tint, red, green, blue, alpha);
KEEL_COMPONENT(Cooldown, left);
KEEL_COMPONENT(Burning, heat);
KEEL_TAG(Enemy);
KEEL_TAG(Anchored);

#ifdef __cplusplus
extern "C" {
#endif

void add_move_lambda(keel_workload *workload);
void add_light_lambdas(keel_workload *workload);

#ifdef __cplusplus
}
#endif

#endif
