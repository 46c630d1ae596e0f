/* Timers. A patient gets a dose every eight hours until discharge. The driver moves the clock from
 * one timer to the next and calls its handler, until no timer is left. */
#include <keel/keel.h>
#include <math.h>
#include <stdio.h>

typedef int32_t Dose; /* In milligrams. */
KEEL_EVENT(Dose);
KEEL_SIGNAL(Discharge);

static void give_dose(keel_world *world, keel_entity patient, const void *dose, void *user)
{
    (void)patient, (void)user;
    printf("hour %g: %d mg\n", keel_clock_time(world), *(const Dose *)dose);
}

static void discharge(keel_world *world, keel_entity patient, const void *event, void *user)
{
    (void)event, (void)user;
    printf("hour %g: discharged\n", keel_clock_time(world));
    keel_entity_despawn(world, patient); /* This ends the patient's timers too. */
}

static keel_status show(keel_world *world)
{
    keel_timer_set_handler(world, KEEL_TYPE(Dose), give_dose, NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Discharge), discharge, NULL);

    keel_entity patient = KEEL_SPAWN(world);
    KEEL_EVERY(world, patient, 8, Dose, 250);
    KEEL_AFTER(world, patient, 0.5, Dose, 1000);
    KEEL_AFTER(world, patient, 30, Discharge);

    keel_timer booster = KEEL_AFTER(world, patient, 12, Dose, 500);
    keel_timer_cancel(world, booster);

    keel_status status = keel_ctx_status(world); /* The first failure of any call above. */
    return status == KEEL_OK ? keel_driver_run_until(world, NULL, INFINITY) : status;
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
