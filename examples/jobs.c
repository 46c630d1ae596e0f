/* The job system alone, with no world. A parallel reduction integrates 4 / (1 + x^2) from 0 to 1.
 * The pieces and the order of adding them do not depend on the threads, so neither does the sum. */
#include <keel/keel.h>
#include <stdio.h>

enum {
    STRIPS = 1000000
};

static void sum_strips(void *user, size_t begin, size_t end, void *partial)
{
    (void)user;
    for (size_t i = begin; i < end; i++) {
        double x = ((double)i + 0.5) / STRIPS;
        *(double *)partial += 4 / (1 + x * x) / STRIPS;
    }
}

static void add(void *user, void *total, const void *partial)
{
    (void)user;
    *(double *)total += *(const double *)partial;
}

static keel_status integrate(unsigned threads, double *total)
{
    keel_pool *pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = threads));
    if (!pool)
        return keel_error_status();
    keel_status status =
        keel_pool_reduce(pool,
                         KEEL_DESC(keel_reduce_desc, .count = STRIPS, .size = sizeof *total,
                                   .map = sum_strips, .combine = add),
                         total);
    keel_pool_destroy(pool);
    return status;
}

int main(void)
{
    double on_one = 0, on_all = 0;
    if (integrate(1, &on_one) != KEEL_OK || integrate(0, &on_all) != KEEL_OK) {
        fprintf(stderr, "%s\n", keel_error_message());
        return 1;
    }
    printf("pi is %.10f\n", on_all);
    printf("one thread and all cores give %s\n",
           on_one == on_all ? "the same sum" : "different sums");
    return 0;
}
