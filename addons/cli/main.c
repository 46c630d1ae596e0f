/* `keel`: looks into saved worlds without the programs that wrote them. This file reads the command
 * line. */
#include "addons/cli/commands.h"
#include "addons/cli/output.h"
#include "addons/cli/system.h"

#include <errno.h>
#include <getopt.h>
#include <keel/reflect.h>
#include <keel/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs while options are read. */

enum {
    DEFAULT_MAX = 20,
    HIGHEST_PORT = 65535,
    COMMAND_COUNT = 5
};

typedef struct command {
    const char *name, *operands, *summary;
    size_t fewest, most; /* Operands. */
    struct option option;
    const char *help;
    int (*run)(const cli_request *request);
} command;

static const command commands[COMMAND_COUNT] = {
    {.name = "info",
     .operands = "FILE",
     .summary = "types, counts, sizes and the hash",
     .fewest = 1,
     .most = 1,
     .help = "Shows a saved world's entities, clock and hash, and each type with its count,\n"
             "its size and its fields. The hash is the one that the program had.\n\n",
     .run = cli_info},
    {.name = "csv",
     .operands = "FILE TYPE...",
     .summary = "the entities that have those types, as a table",
     .fewest = 2,
     .most = SIZE_MAX,
     .option = {"hidden", no_argument, NULL, 'i'},
     .help = "Writes a row for each entity that has all the types, with a column for each\n"
             "field. A tag only filters. A link type gives a row for each link, and the other\n"
             "types are then those of its source. Uniques alone give one row.\n\n"
             "      --hidden   include disabled entities and prefabs\n",
     .run = cli_csv},
    {.name = "json",
     .operands = "FILE",
     .summary = "the whole world, as a scene",
     .fewest = 1,
     .most = 1,
     .option = {"compact", no_argument, NULL, 'c'},
     .help = "Writes the uniques, prefabs and entities, with their components, links and\n"
             "children, as JSON.\n\n"
             "      --compact  put everything on one line\n",
     .run = cli_json},
    {.name = "diff",
     .operands = "A B",
     .summary = "where two worlds differ",
     .fewest = 2,
     .most = 2,
     .option = {"max", required_argument, NULL, 'm'},
     .help = "Lists where two saved worlds differ, with A's value and then B's. The exit\n"
             "status is 0 if they are the same, 1 if they differ, and 2 for trouble.\n\n"
             "      --max N    list at most N differences, or all for 0 (default: 20)\n",
     .run = cli_diff},
    {.name = "view",
     .operands = "FILE",
     .summary = "browse the world in the inspector",
     .fewest = 1,
     .most = 1,
     .option = {"port", required_argument, NULL, 'p'},
     .help = "Prints an address at which a browser on this machine can look through a saved\n"
             "world, and serves it until an interrupt. Nothing can be changed there.\n\n"
             "      --port N   listen on this port of 127.0.0.1 (default: any that is free)\n",
     .run = cli_view}};

static int show_overview(void)
{
    puts("Usage: keel COMMAND [OPTION]... FILE...\n"
         "Looks into a world that a program has saved with Keel, without that program.\n");
    for (const command *each = commands; each < commands + COMMAND_COUNT; each++)
        printf("  keel %-4s %-13s %s\n", each->name, each->operands, each->summary);
    puts("\n  -h, --help     show this, or after a command, more about it\n"
         "      --version  show the version\n\n"
         "A FILE of - is standard input. The exit status is 2 for any trouble.");
    return EXIT_SUCCESS;
}

static int show_help(const command *chosen)
{
    printf("Usage: keel %s %s%s\n%s  -h, --help     show this\n\nA file of - is standard input.\n",
           chosen->name, chosen->option.name ? "[OPTION] " : "", chosen->operands, chosen->help);
    return EXIT_SUCCESS;
}

static int show_version(void)
{
    printf("keel %s\n", keel_version_text());
    return EXIT_SUCCESS;
}

static uint64_t read_number(const char *option, const char *text, uint64_t most)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end)
        cli_fail("--%s needs a whole number, not '%s'", option, text);
    if (errno || number > most)
        cli_fail("%s is too large for --%s", text, option);
    return number;
}

static const command *find_command(const char *name)
{
    const char *names[COMMAND_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        names[i] = commands[i].name;
        if (strcmp(name, names[i]) == 0)
            return &commands[i];
    }
    if (name[0] == '-')
        cli_fail("a command must come before '%s': see 'keel --help'", name);
    cli_fail("no command is called '%s': the nearest is '%s'; see 'keel --help'", name,
             keel_text_nearest(name, names, COMMAND_COUNT));
}

/* `arguments` starts with the command's name. */
static int run(const command *chosen, int count, char **arguments)
{
    const struct option options[] = {
        {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'v'}, chosen->option, {0}};
    cli_request request = {.max = DEFAULT_MAX};
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, ":h", options, NULL)) != -1;) {
        switch (code) {
        case 'h':
            return show_help(chosen);
        case 'v':
            return show_version();
        case 'i':
            request.hidden = true;
            break;
        case 'c':
            request.compact = true;
            break;
        case 'm':
            request.max = read_number("max", optarg, UINT64_MAX);
            break;
        case 'p':
            request.port = (unsigned)read_number("port", optarg, HIGHEST_PORT);
            break;
        case ':':
            cli_fail("--%s needs a number", chosen->option.name);
        default:
            if (optopt && strncmp(arguments[optind - 1], "--", 2) != 0)
                cli_fail("%s does not take '-%c': see 'keel %s --help'", chosen->name, optopt,
                         chosen->name);
            cli_fail("%s does not take '%s': see 'keel %s --help'", chosen->name,
                     arguments[optind - 1], chosen->name);
        }
    }
    request.operands = arguments + optind;
    request.operand_count = (size_t)(count - optind);
    if (request.operand_count < chosen->fewest || request.operand_count > chosen->most)
        cli_fail("usage: keel %s %s", chosen->name, chosen->operands);
    return chosen->run(&request);
}

/* NOLINTEND(concurrency-mt-unsafe) */

int main(int count, char **arguments)
{
    cli_use_binary_streams();
    if (count < 2)
        cli_fail("a command is missing: see 'keel --help'");
    const char *word = arguments[1];
    int status;
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        status = count > 2 ? show_help(find_command(arguments[2])) : show_overview();
    else if (strcmp(word, "--version") == 0)
        status = show_version();
    else
        status = run(find_command(word), count - 1, arguments + 1);
    cli_flush();
    return status;
}
