/* Files on Windows: its paths, its sharing rules, and saves that go wrong.
 *
 * The program is linked with --wrap, so the library's writes, flushes and moves come here. */
#include "tests/support/test.h"

#ifdef _WIN32

#include "platform/win32.h"
#include "tests/snapshot/scene.h"

#include <keel/csv.h>
#include <wchar.h>

typedef struct folder {
    test_path path;
    char file[1024];
} folder;

static uint64_t hash_of_file(const char *path)
{
    keel_world *world = scene_create_bare(NULL, NULL);
    CHECK_OK(keel_world_load(world, path, NULL));
    uint64_t hash = hash_of(world);
    keel_world_destroy(world);
    return hash;
}

/* While `path` is set, call number `fail_at` finds the disk full, and writes are short. */
static struct {
    const char *path;
    uint64_t old_hash;
    long fail_at, calls, flushed_at;
} plan;

/* A process that died at any call would leave the file as it is seen here. */
static bool strike(void)
{
    if (!plan.path)
        return false;
    CHECK_EQUAL(hash_of_file(plan.path), plan.old_hash);
    SetLastError(ERROR_DISK_FULL);
    return plan.calls++ == plan.fail_at;
}

extern __typeof__(WriteFile) *__real___imp_WriteFile;
extern __typeof__(FlushFileBuffers) *__real___imp_FlushFileBuffers;
extern __typeof__(MoveFileExW) *__real___imp_MoveFileExW;
extern __typeof__(GetFileAttributesW) *__real___imp_GetFileAttributesW;

static BOOL WINAPI write_file(HANDLE file, LPCVOID bytes, DWORD size, DWORD *count, OVERLAPPED *how)
{
    size = plan.path && size > 200 ? size / 2 : size;
    return !strike() && __real___imp_WriteFile(file, bytes, size, count, how);
}

static BOOL WINAPI flush_file(HANDLE file)
{
    plan.flushed_at = plan.calls;
    return !strike() && __real___imp_FlushFileBuffers(file);
}

static BOOL WINAPI move_file(LPCWSTR from, LPCWSTR to, DWORD flags)
{
    return !strike() && __real___imp_MoveFileExW(from, to, flags);
}

/* Windows connects to a pipe to answer this, and then no one else can. Wine does not. */
static DWORD WINAPI get_attributes(LPCWSTR path)
{
    CHECK(!wcsstr(path, L"\\pipe\\"));
    return __real___imp_GetFileAttributesW(path);
}

__typeof__(WriteFile) *__wrap___imp_WriteFile = write_file;
__typeof__(FlushFileBuffers) *__wrap___imp_FlushFileBuffers = flush_file;
__typeof__(MoveFileExW) *__wrap___imp_MoveFileExW = move_file;
__typeof__(GetFileAttributesW) *__wrap___imp_GetFileAttributesW = get_attributes;

static folder make_folder(const char *file)
{
    folder made = {test_make_folder(), ""};
    snprintf(made.file, sizeof made.file, "%s/%s", made.path.text, file);
    return made;
}

/* With the prefix for long paths. It lasts until the next call. */
static wchar_t *wide(const folder *place, const wchar_t *rest)
{
    static wchar_t path[1024];
    wchar_t given[sizeof place->path];
    MultiByteToWideChar(CP_ACP, 0, place->path.text, -1, given, sizeof place->path);
    wcscpy(path, L"\\\\?\\");
    GetFullPathNameW(given, sizeof place->path, path + wcslen(path), NULL);
    return wcscat(wcscat(path, L"\\"), rest);
}

/* A folder can be removed only if no temporary file was left in it. */
static void remove_folder(const folder *done, const wchar_t *file)
{
    CHECK(!file || DeleteFileW(wide(done, file)));
    CHECK(RemoveDirectoryA(done->path.text));
}

static keel_status append(void *text, const void *bytes, size_t size)
{
    strncat(text, bytes, size);
    return KEEL_OK;
}

static const char *text_of(const char *path)
{
    static char text[64];
    text[0] = '\0';
    CHECK_OK(keel_file_read(path, append, text));
    return text;
}

TEST(a_save_that_fails_or_dies_at_any_call_leaves_the_old_file_and_no_other)
{
    folder place = make_folder("world.keel");
    scene run = scene_create(NULL, NULL, 3);
    CHECK_OK(keel_world_save(run.world, place.file));
    plan.old_hash = hash_of(run.world);
    CHECK_OK(scene_run(run, 1));
    for (plan.fail_at = 0;; plan.fail_at++) {
        plan.calls = 0;
        plan.path = place.file;
        keel_status status = keel_world_save(run.world, place.file);
        plan.path = NULL;
        if (status == KEEL_OK)
            break;
        CHECK_EQUAL(status, KEEL_ERROR_IO);
        CHECK_CONTAINS(keel_error_message(), "world.keel: cannot ");
        CHECK_CONTAINS(keel_error_message(), "No space left");
        CHECK_EQUAL(hash_of_file(place.file), plan.old_hash);
    }
    CHECK(plan.fail_at >= 8);
    CHECK_EQUAL(plan.flushed_at, plan.calls - 2);
    CHECK_EQUAL(hash_of_file(place.file), hash_of(run.world));
    keel_world_destroy(run.world);
    remove_folder(&place, L"world.keel");
}

TEST(line_ends_and_the_end_of_file_mark_are_bytes_like_any_other)
{
    static const char bytes[] = "a\nb\r\nc\x1A"
                                "d";
    folder place = make_folder("file");
    CHECK_OK(keel_file_replace(place.file, bytes, strlen(bytes)));
    CHECK_TEXT(text_of(place.file), bytes);
    WIN32_FILE_ATTRIBUTE_DATA facts;
    REQUIRE(GetFileAttributesExA(place.file, GetFileExInfoStandard, &facts));
    CHECK_EQUAL(facts.nFileSizeLow, strlen(bytes));
    remove_folder(&place, L"file");
}

/* Through each way that Keel opens a file. */
static void check_path(const char *path)
{
    CHECK_OK(keel_file_replace(path, "first", 5));
    CHECK_OK(keel_file_replace(path, "the second text", 15));
    CHECK_TEXT(text_of(path), "the second text");
    keel_csv_writer *writer = keel_csv_writer_open(&(keel_csv_writer_desc){.path = path});
    KEEL_CSV_ROW(writer, KEEL_VALUE(Place, 1, 2));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_TEXT(text_of(path), "x,y\n1,2\n");
}

TEST(a_path_is_utf8_or_else_in_the_code_page)
{
    folder place = make_folder("\u00E9\u4E16\U0001F30D");
    check_path(place.file);
    remove_folder(&place, L"\u00E9\u4E16\U0001F30D");
    if (GetACP() != 1252)
        SKIP("the rest needs the Western code page");
    place = make_folder("caf\xE9");
    check_path(place.file);
    remove_folder(&place, L"caf\u00E9");
}

TEST(a_path_may_be_longer_than_max_path)
{
    enum {
        LENGTH = 200
    };
    char name[2 * LENGTH + 2] = "";
    wchar_t inner[LENGTH + 1] = L"";
    wchar_t both[2 * LENGTH + 2] = L"";
    memset(name, 'a', 2 * LENGTH + 1);
    wmemset(inner, L'a', LENGTH);
    wmemset(both, L'a', 2 * LENGTH + 1);
    name[LENGTH] = '/';
    both[LENGTH] = L'\\';
    folder place = make_folder(name);
    REQUIRE(CreateDirectoryW(wide(&place, inner), NULL));
    check_path(place.file);
    CHECK(DeleteFileW(wide(&place, both)) && RemoveDirectoryW(wide(&place, inner)));
    remove_folder(&place, NULL);
}

TEST(a_read_only_file_stays_and_a_hidden_one_stays_hidden)
{
    folder place = make_folder("file");
    CHECK_OK(keel_file_replace(place.file, "old", 3));
    REQUIRE(SetFileAttributesA(place.file, FILE_ATTRIBUTE_READONLY));
    CHECK_FAILS(keel_file_replace(place.file, "new", 3), KEEL_ERROR_IO,
                "cannot write to it: Permission denied");
    CHECK_TEXT(text_of(place.file), "old");
    REQUIRE(SetFileAttributesA(place.file, FILE_ATTRIBUTE_HIDDEN));
    bool hidden = GetFileAttributesA(place.file) & FILE_ATTRIBUTE_HIDDEN;
    check_path(place.file);
    if (hidden)
        CHECK(GetFileAttributesA(place.file) & FILE_ATTRIBUTE_HIDDEN);
    else
        SKIP_PART("this file system hides no file");
    remove_folder(&place, L"file");
}

static HANDLE hold_open(const char *path, DWORD sharing)
{
    HANDLE file = CreateFileA(path, GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
    REQUIRE(file != INVALID_HANDLE_VALUE);
    return file;
}

static DWORD WINAPI close_soon(void *file)
{
    Sleep(20);
    return !CloseHandle(file);
}

TEST(a_save_outwaits_a_brief_reader_and_names_a_lasting_one)
{
    folder place = make_folder("file");
    CHECK_OK(keel_file_replace(place.file, "old", 3));
    HANDLE reader = hold_open(place.file, FILE_SHARE_READ);
    CHECK_FAILS(keel_file_replace(place.file, "new", 3), KEEL_ERROR_IO, ", Windows error 32");
    CloseHandle(reader);
    reader = hold_open(place.file, FILE_SHARE_READ | FILE_SHARE_WRITE);
    CHECK_FAILS(keel_file_replace(place.file, "new", 3), KEEL_ERROR_IO, "open in some program");
    CHECK_TEXT(text_of(place.file), "old");
    HANDLE closer = CreateThread(NULL, 0, close_soon, reader, 0, NULL);
    CHECK_OK(keel_file_replace(place.file, "new", 3));
    WaitForSingleObject(closer, INFINITE);
    CloseHandle(closer);
    CHECK_TEXT(text_of(place.file), "new");
    remove_folder(&place, L"file");
}

TEST(a_save_writes_into_a_device_or_a_pipe)
{
    CHECK_OK(keel_file_replace("NUL", "gone", 4));
    char name[64];
    snprintf(name, sizeof name, "\\\\.\\pipe\\keel-test-%lu", GetCurrentProcessId());
    HANDLE pipe = CreateNamedPipeA(name, PIPE_ACCESS_INBOUND, PIPE_REJECT_REMOTE_CLIENTS, 1, 0,
                                   1024, 0, NULL);
    REQUIRE(pipe != INVALID_HANDLE_VALUE);
    CHECK_OK(keel_file_replace(name, "piped", 5));
    char text[8] = "";
    DWORD count;
    CHECK(ReadFile(pipe, text, sizeof text - 1, &count, NULL));
    CHECK_TEXT(text, "piped");
    CloseHandle(pipe);
}

TEST(bad_paths_are_refused_with_the_path_and_the_reason)
{
    folder place = make_folder("absent/file");
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(keel_world_save(world, place.file), KEEL_ERROR_IO, "absent/file: cannot create");
    CHECK_FAILS(keel_world_load(world, place.file, NULL), KEEL_ERROR_IO, "No such file");
    CHECK_FAILS(keel_world_save(world, place.path.text), KEEL_ERROR_IO, "not a regular file");
    CHECK_FAILS(keel_world_load(world, place.path.text, NULL), KEEL_ERROR_IO, "Is a directory");
    CHECK_FAILS(keel_world_save(world, "what?"), KEEL_ERROR_IO, "what?: cannot");
    char path[4097] = "";
    memset(path, 'a', 4095);
    CHECK_FAILS(keel_world_save(world, path), KEEL_ERROR_IO, "too long");
    path[4095] = 'a';
    CHECK_FAILS(keel_world_save(world, path), KEEL_ERROR_LIMIT, "too long");
    snprintf(path, sizeof path, "%s/file", place.path.text);
    KEEL_SPAWN(world, KEEL_VALUE(Note));
    CHECK_FAILS(keel_world_save(world, path), KEEL_ERROR_TYPE, "Note");
    keel_world_destroy(world);
    remove_folder(&place, NULL);
}

SKIPPED_TEST(a_file_from_another_process_goes_on_alike_on_other_threads, "Windows has no fork")
SKIPPED_TEST(a_program_with_more_types_and_fields_in_another_order_loads_a_file,
             "Windows has no fork")

#endif
