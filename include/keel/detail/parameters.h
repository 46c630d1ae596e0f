/* What KEEL_SWEEP() expands to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_PARAMETERS_H
#define KEEL_DETAIL_PARAMETERS_H

#include <keel/parameters.h>

#define KEEL_SWEEP_ITEM_(unused, number) keel_datum_real(number),

#endif
