/* The command line of an example, and the messages that carry its name. */
#include "examples/support/example.h"
#include "examples/support/system.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): an example exits from its main thread, between runs. */

static const char *program = "example";

KEEL_PRINTF_(1, 0) static void complain(const char *format, va_list arguments)
{
    fprintf(stderr, "%s: ", program);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void example_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program);
    exit(2);
}

void example_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(1);
}

/* A default outside the option's range stands for "not given", and is not shown. */
static void describe(const example_option *option)
{
    int width = printf("  %s %s", option->name, option->value ? option->value : "");
    printf("%*s%s", width < 24 ? 24 - width : 1, "", option->help);
    double usual = option->integer ? (double)*option->integer : option->real ? *option->real : NAN;
    if (usual >= option->least && usual <= option->most)
        printf(" (default %.15g)", usual);
    else if (option->text && *option->text)
        printf(" (default %s)", *option->text);
    putchar('\n');
}

static const example_option *find(const example_option *options, const char *name, size_t length)
{
    for (; options->name; options++)
        if (strlen(options->name) == length && memcmp(options->name, name, length) == 0)
            return options;
    return NULL;
}

static void assign(const example_option *option, const char *text)
{
    if (option->text) {
        *option->text = text;
        return;
    }
    char *end = NULL;
    double number;
    errno = 0;
    if (option->integer)
        number = (double)(*option->integer = strtoll(text, &end, 10));
    else
        number = *option->real = strtod(text, &end);
    if (!errno && !*end && !isspace((unsigned char)*text) && number >= option->least &&
        number <= option->most)
        return;
    if (option->integer)
        example_refuse("%s takes a whole number from %.0f to %" PRId64 ", not '%s'", option->name,
                       option->least, option->most < 0x1p63 ? (int64_t)option->most : INT64_MAX,
                       text);
    example_refuse("%s takes a number from %.15g to %.15g, not '%s'", option->name, option->least,
                   option->most, text);
}

unsigned example_parse(int argc, char **argv, const char *summary, const example_option *options)
{
    example_use_plain_lines();
    if (argc > 0)
        program = example_program_name(argv[0]);
    int64_t threads = 0;
    bool help = false;
    const example_option shared[] = {
        {"--threads", "N", "threads to run on (default: all usable cores)", .integer = &threads,
         .least = 1, .most = 1024},
        {"--help", NULL, "print this and exit", .flag = &help},
        {0},
    };

    /* Before any option is assigned, so that the help shows the defaults. */
    for (int i = 1; i < argc; i++)
        help |= strcmp(argv[i], "--help") == 0;
    if (help) {
        printf("Usage: %s [OPTION]...\n%s\n\n", program, summary);
        for (const example_option *option = options; option->name; option++)
            describe(option);
        for (const example_option *option = shared; option->name; option++)
            describe(option);
        example_close(stdout, "standard output");
        exit(0);
    }

    for (int i = 1; i < argc; i++) {
        size_t length = strcspn(argv[i], "=");
        const example_option *option = find(options, argv[i], length);
        if (!option)
            option = find(shared, argv[i], length);
        if (!option)
            example_refuse("unknown option '%s'", argv[i]);
        const char *value = argv[i][length] ? argv[i] + length + 1 : NULL;
        if (option->flag) {
            if (value)
                example_refuse("%s takes no value", option->name);
            *option->flag = true;
            continue;
        }
        if (!value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!value || !*value)
            example_refuse("%s needs a value", option->name);
        assign(option, value);
    }
    return (unsigned)threads;
}

/* NOLINTEND(concurrency-mt-unsafe) */

bool example_is_given(int argc, char **argv, const char *name)
{
    size_t length = strlen(name);
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], name, length) == 0 && (!argv[i][length] || argv[i][length] == '='))
            return true;
    return false;
}
