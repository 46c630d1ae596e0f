/* Opening and closing a CSV writer. */
#include "base/check.h"
#include "csv/periodic.h"
#include "platform/files.h"

void keel_csv_writer_release(keel_csv_writer *writer)
{
    const keel_allocator allocator = writer->allocator;
    keel_string_release(&allocator, writer->desc.path);
    KEEL_ARRAY_RELEASE(&allocator, &writer->text);
    KEEL_ARRAY_RELEASE(&allocator, &writer->prefix_names);
    KEEL_ARRAY_RELEASE(&allocator, &writer->prefix_cells);
    KEEL_ARRAY_RELEASE(&allocator, &writer->types);
    KEEL_ARRAY_RELEASE(&allocator, &writer->columns);
    KEEL_ARRAY_RELEASE(&allocator, &writer->row);
    KEEL_ARRAY_RELEASE(&allocator, &writer->chunks);
    KEEL_ARRAY_RELEASE(&allocator, &writer->visits);
    KEEL_ARRAY_RELEASE(&allocator, &writer->order);
    KEEL_FREE(&allocator, keel_csv_writer, writer, 1);
}

static keel_status start(keel_csv_writer *writer, const char *path)
{
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->text, 2 * KEEL_CSV_BUFFER_SIZE))
        return KEEL_ERROR_MEMORY;
    if (!path)
        return KEEL_OK;
    writer->desc.path = keel_string_copy(&writer->allocator, path);
    if (!writer->desc.path)
        return KEEL_ERROR_MEMORY;
    writer->file = keel_stream_create(path);
    if (!writer->file)
        return keel_csv_writer_refuse_file(writer, "create");
    (void)setvbuf(writer->file, NULL, _IONBF, 0);
    return KEEL_OK;
}

keel_status keel_csv_writer_read_desc(keel_csv_writer_desc *ours, const keel_csv_writer_desc *desc)
{
    KEEL_TRY(KEEL_DESC_READ(keel_csv_writer_desc, allocator, ours, desc));
    if (!ours->path == !ours->write)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a CSV writer needs either a path or a write function");
    ours->delimiter = (char)(ours->delimiter ? ours->delimiter : ',');
    ours->decimal = (char)(ours->decimal ? ours->decimal : '.');
    return keel_csv_check_form(ours->delimiter, ours->decimal, ours->labels, ours->label_count);
}

keel_csv_writer *keel_csv_writer_create_in_memory(const keel_csv_writer_desc *form)
{
    keel_allocator allocator;
    if (keel_allocator_choose(&allocator, form->allocator) != KEEL_OK)
        return NULL;
    keel_csv_writer *writer = KEEL_NEW(&allocator, keel_csv_writer, 1);
    if (!writer)
        return NULL;
    writer->allocator = allocator;
    writer->desc = *form;
    writer->desc.path = NULL;
    writer->in_memory = true;
    return writer;
}

keel_csv_writer *keel_csv_writer_open(const keel_csv_writer_desc *desc)
{
    keel_csv_writer_desc ours;
    if (keel_csv_writer_read_desc(&ours, desc) != KEEL_OK)
        return NULL;
    keel_csv_writer *writer = keel_csv_writer_create_in_memory(&ours);
    if (!writer)
        return NULL;
    writer->in_memory = false;
    if (start(writer, ours.path) == KEEL_OK)
        return writer;
    keel_csv_writer_release(writer);
    return NULL;
}

keel_status keel_csv_writer_close(keel_csv_writer *writer)
{
    if (!writer)
        return KEEL_OK;
    if (writer->in_memory)
        return KEEL_FAIL(
            KEEL_ERROR_BUSY,
            "cannot close the table of a run: the ensemble closes it when the run ends");
    if (!writer->busy)
        KEEL_TRY(keel_periodic_tables_end(writer));
    keel_status status = keel_csv_writer_flush(writer);
    if (writer->busy)
        return status;
    if (writer->file && fclose(writer->file) != 0 && status == KEEL_OK)
        status = keel_csv_writer_refuse_file(writer, "finish");
    keel_csv_writer_release(writer);
    return status;
}
