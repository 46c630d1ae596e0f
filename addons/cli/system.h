/* What `keel` needs of the operating system. */
#ifndef KEEL_ADDONS_CLI_SYSTEM_H
#define KEEL_ADDONS_CLI_SYSTEM_H

#include <stdbool.h>
#include <stdio.h>

/* Keeps the standard streams from translating line ends. */
void cli_use_binary_streams(void);

bool cli_is_terminal(FILE *stream);

#endif
