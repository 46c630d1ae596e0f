/* Escaping text, and noticing that output has failed. A closed pipe ends the program through
 * SIGPIPE, as it does any filter. */
#include "addons/cli/output.h"

#include "addons/cli/system.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 2048
};

/* The size of the character that starts the text, or 0 if that is not UTF-8. No library can do this
 * on every platform: the command builds without Jansson, and msvcrt.dll has neither iconv() nor a
 * UTF-8 locale. */
static size_t character_size(const unsigned char *text, size_t left)
{
    if (text[0] < 0x80)
        return 1;
    size_t size = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    unsigned least = text[0] == 0xE0 ? 0xA0 : text[0] == 0xF0 ? 0x90 : 0x80;
    unsigned most = text[0] == 0xED ? 0x9F : text[0] == 0xF4 ? 0x8F : 0xBF;
    if (text[0] < 0xC2 || text[0] > 0xF4 || size > left || text[1] < least || text[1] > most)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((text[i] & 0xC0) != 0x80)
            return 0;
    return size;
}

/* Control characters are escaped as in JSON, so that JSON stays valid. With a null stream, it only
 * counts the characters. */
static size_t escape(FILE *stream, const unsigned char *text, size_t left, bool keep_lines)
{
    size_t width = 0;
    while (left) {
        size_t size = character_size(text, left);
        bool is_control = size == 1 ? (text[0] < ' ' || text[0] == 0x7F)
                                    : size == 2 && text[0] == 0xC2 && text[1] < 0xA0;
        char shown[sizeof "\\u0000"] = "";
        if (!size) {
            size = 1;
            width += (size_t)snprintf(shown, sizeof shown, "\\x%02x", text[0]);
        } else if (is_control && !(keep_lines && text[0] == '\n')) {
            width += (size_t)snprintf(shown, sizeof shown, "\\u%04x", text[size - 1]);
        } else {
            memcpy(shown, text, size);
            width++;
        }
        if (stream)
            (void)fputs(shown, stream);
        text += size;
        left -= size;
    }
    return width;
}

KEEL_PRINTF_(2, 0) static size_t print_escaped(FILE *stream, const char *format, va_list arguments)
{
    char line[LINE_SIZE];
    (void)vsnprintf(line, sizeof line, format, arguments);
    return escape(stream, (const unsigned char *)line, strlen(line), false);
}

KEEL_PRINTF_(1, 0) static void print_message(const char *format, va_list arguments)
{
    (void)fflush(stdout);
    (void)fputs("keel: ", stderr);
    print_escaped(stderr, format, arguments);
    (void)fputc('\n', stderr);
    (void)fflush(stderr);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    _Exit(CLI_TROUBLE);
}

void cli_check(keel_status status)
{
    if (status != KEEL_OK)
        cli_fail("%s", keel_error_message());
}

void *cli_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        cli_fail("out of memory");
    return memory;
}

static void check_output(void)
{
    if (ferror(stdout))
        cli_fail("cannot write the output: %s", strerror(errno)); /* NOLINT(*-mt-unsafe) */
}

size_t cli_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t width = print_escaped(stdout, format, arguments);
    va_end(arguments);
    check_output();
    return width;
}

void cli_end_line(void)
{
    (void)putchar('\n');
    check_output();
}

size_t cli_width(const char *text)
{
    return escape(NULL, (const unsigned char *)text, strlen(text), false);
}

keel_status cli_write_data(void *unused, const void *bytes, size_t size)
{
    (void)unused;
    if (cli_is_terminal(stdout))
        escape(stdout, bytes, size, true);
    else
        (void)fwrite(bytes, 1, size, stdout);
    check_output();
    return KEEL_OK;
}

void cli_flush(void)
{
    (void)fflush(stdout);
    check_output();
}
