/* The type whose removals are a world's despawns. */
#include "world/deaths.h"

KEEL_DEFINE_TYPE_(keel_despawned, "keel_despawned", KEEL_ROLE_COMPONENT, 0, 1, KEEL_TYPE_MANAGED,
                  KEEL_SCALAR_NONE, NULL, 0, NULL);

const keel_type *keel_deaths_type(void)
{
    return KEEL_TYPE(keel_despawned);
}
