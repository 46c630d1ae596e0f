/* Platform: Windows, and then POSIX. */
#include "addons/cli/system.h"

#ifdef _WIN32

#include <fcntl.h>
#include <io.h>

void cli_use_binary_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
}

bool cli_is_terminal(FILE *stream)
{
    return _isatty(_fileno(stream));
}

#else

#include <sys/stat.h>
#include <unistd.h>

void cli_use_binary_streams(void)
{
}

bool cli_is_terminal(FILE *stream)
{
    /* Emscripten's isatty() is true of every standard stream. */
    struct stat facts;
    return isatty(fileno(stream)) && fstat(fileno(stream), &facts) == 0 && S_ISCHR(facts.st_mode);
}

#endif
