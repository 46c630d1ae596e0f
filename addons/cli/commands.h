/* The commands of `keel`. Each returns the exit status, or ends the program with cli_fail(). */
#ifndef KEEL_ADDONS_CLI_COMMANDS_H
#define KEEL_ADDONS_CLI_COMMANDS_H

#include <keel/base.h>

/* What the command line asks of a command. The count of operands has been checked. */
typedef struct cli_request {
    char *const *operands;
    size_t operand_count;
    uint64_t max; /* Differences to show; 0 for all. */
    unsigned port;
    bool hidden, compact;
} cli_request;

int cli_info(const cli_request *request);
int cli_csv(const cli_request *request);
int cli_json(const cli_request *request);
int cli_diff(const cli_request *request);
int cli_view(const cli_request *request);

#endif
