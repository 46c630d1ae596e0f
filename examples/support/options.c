/* An example's command line, and error messages that start with the program's name. */
#include "examples/support/example.h"
#include "examples/support/system.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): only the main thread parses options and exits. */

enum {
    MOST_OPTIONS = 32,
    /* getopt_long() returns this plus the option's index, which is above any character. */
    FIRST_CODE = 256
};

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

static void read_arguments(int argc, char **argv, const example_option *options, int count)
{
    /* A flag may have a value here, so that refusing it is the same in every C library. */
    struct option table[MOST_OPTIONS + 1] = {{0}};
    for (int i = 0; i < count; i++)
        table[i] = (struct option){options[i].name + 2,
                                   options[i].flag ? optional_argument : required_argument, NULL,
                                   FIRST_CODE + i};
    while (optind < argc) {
        const char *word = argv[optind];
        size_t length = strcspn(word, "=");
        /* '+' keeps the arguments in order, and ':' leaves the messages to this function. */
        int code = getopt_long(argc, argv, "+:", table, NULL);
        if (code == ':')
            example_refuse("%s needs a value", word);
        /* An abbreviation is refused, as a new option could change its meaning. */
        if (code < FIRST_CODE || length != strlen(options[code - FIRST_CODE].name))
            example_refuse("unknown option '%s'", word);
        const example_option *option = &options[code - FIRST_CODE];
        if (option->flag && optarg)
            example_refuse("%s takes no value", option->name);
        if (option->flag)
            *option->flag = true;
        else if (!optarg || !*optarg || (!word[length] && strncmp(optarg, "--", 2) == 0))
            example_refuse("%s needs a value", option->name);
        else
            assign(option, optarg);
    }
}

unsigned example_parse(int argc, char **argv, const char *summary, const example_option *options)
{
    example_use_plain_lines();
    if (argc > 0)
        program = example_program_name(argv[0]);
    int64_t threads = 0;
    bool help = false;
    example_option all[MOST_OPTIONS];
    int count = 0;
    for (; options[count].name; count++) {
        if (count + 2 == MOST_OPTIONS)
            example_fail("the program has too many options: raise MOST_OPTIONS");
        all[count] = options[count];
    }
    all[count++] = (example_option){
        "--threads",         "N",        "threads to run on (default: all usable cores)",
        .integer = &threads, .least = 1, .most = 1024};
    all[count++] = (example_option){"--help", NULL, "print this and exit", .flag = &help};

    /* Look for --help before any option is assigned, so that the help shows the defaults. */
    for (int i = 1; i < argc; i++)
        help |= strcmp(argv[i], "--help") == 0;
    if (help) {
        printf("Usage: %s [OPTION]...\n%s\n\n", program, summary);
        for (int i = 0; i < count; i++)
            describe(&all[i]);
        example_close(stdout, "standard output");
        exit(0);
    }
    read_arguments(argc, argv, all, count);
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
