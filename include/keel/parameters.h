/** @file
 * Parameters: uniques with default values, checks, and lists of values to sweep.
 *
 * Each combination of the lists' values is a **scenario**. Scenarios count from 0, and the last
 * list varies fastest. With no list there is one scenario.
 *
 * **Threads.** Parameters never change once they are made, so any threads may use them at once. */
#ifndef KEEL_PARAMETERS_H
#define KEEL_PARAMETERS_H

#include <keel/query.h>
#include <keel/reflect.h>

KEEL_BEGIN_C_

#define KEEL_MAX_SCENARIOS 1000000    /**< Combinations in one sweep. */
#define KEEL_MAX_SWEEP_SIZE (1 << 28) /**< Bytes in all of its lists of values. */

/** The scenarios of a study, all of which have passed its checks. */
typedef struct keel_parameters keel_parameters;

/** One value for a member of a unique, or a list of them to sweep. Set `datums` or `values`. */
typedef struct keel_setting {
    const keel_type *type;    /**< The unique. */
    const char *path;         /**< The member, as in keel/reflect.h; null for the whole value. */
    size_t count;             /**< How many values, at least 1. */
    const keel_datum *datums; /**< The values of a scalar or a text. */
    /** Whole values of the type, of which only the member at `path` is used. So the fields of a
     * struct or an array vary together. */
    const void *values;
    /** Optional. The file that it was read from. A refusal then starts with that name, and is
     * KEEL_ERROR_FORMAT. */
    const char *source;
} keel_setting;

/** Describes parameters. Nothing that it points to is kept. */
typedef struct keel_parameters_desc {
    size_t struct_size; /**< As in every descriptor. */
    /** The uniques, each with its default value. They need fields, and may own nothing. */
    const keel_value *defaults;
    size_t default_count;         /**< How many. */
    const keel_setting *settings; /**< What differs from the defaults. No two set one field. */
    size_t setting_count;         /**< How many. */
    /** Ranges, from KEEL_BETWEEN() and KEEL_FIELD_BETWEEN(). That of an array holds for each of
     * its elements. */
    const keel_clause *checks;
    size_t check_count; /**< How many. */
    /** Optional, for rules across fields. Sees each scenario's values, in the order of `defaults`,
     * and may refuse them by returning keel_error_set(); the scenario is added. */
    keel_status (*check)(void *user, const keel_value *values);
    void *user;                      /**< Passed to `check`. */
    const keel_allocator *allocator; /**< Null for the default. */
} keel_parameters_desc;

/** Checks every scenario and returns the parameters, or null. A refusal names the field, and the
 * value's index in its list. */
KEEL_API keel_parameters *keel_parameters_create(const keel_parameters_desc *desc);

/** Destroys parameters. Null is allowed. */
KEEL_API void keel_parameters_destroy(keel_parameters *parameters);

/** How many scenarios there are; 0 on an error. */
KEEL_API size_t keel_parameters_count(const keel_parameters *parameters);

/** Copies a scenario's value of one of the uniques to `value`. */
KEEL_API keel_status keel_parameters_get(const keel_parameters *parameters, size_t scenario,
                                         const keel_type *type, void *value);

/** Sets a world's uniques to a scenario's values. Between runs. */
KEEL_API keel_status keel_parameters_apply(const keel_parameters *parameters, size_t scenario,
                                           keel_world *world);

/** Writes what sets a scenario apart, such as `Disease.rate=0.2 Closure.layer=SCHOOL`, as
 * snprintf() would. Returns the length of the whole text, which is 0 if no field varies, and on an
 * error. */
KEEL_API size_t keel_parameters_describe(const keel_parameters *parameters, size_t scenario,
                                         char *text, size_t size);

KEEL_END_C_

/** `KEEL_SWEEP(Disease, rate, 0.1, 0.2)`: a keel_setting with 1 to 64 numbers for one field. */
#define KEEL_SWEEP(Type, field, ...)                                                            \
    KEEL_MAKE_(keel_setting, KEEL_TYPE(Type), #field, KEEL_COUNT_(~, __VA_ARGS__),              \
               KEEL_LIST_(keel_datum, KEEL_MAP_(KEEL_SWEEP_ITEM_, ~, __VA_ARGS__)), KEEL_NULL_, \
               KEEL_NULL_)

#include <keel/detail/parameters.h>

#endif
