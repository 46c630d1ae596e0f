/* The names, labels and text rules that reading and writing CSV share. */
#include "base/error.h"
#include "csv/cell.h"
#include "csv/text.h"
#include "types/labels.h"
#include "types/registry.h"

#include <stdio.h>
#include <string.h>

void keel_csv_column_name(const keel_csv_column *column, bool type, bool field,
                          char name[KEEL_CSV_NAME_SIZE])
{
    int length = snprintf(name, KEEL_CSV_NAME_SIZE, "%s%s%s", type ? column->type->name : "",
                          type && field ? "." : "", field ? column->field->name : "");
    if (keel_csv_width(column->field) > 1)
        (void)snprintf(name + length, KEEL_CSV_NAME_SIZE - (size_t)length, "[%zu]",
                       column->element);
}

static const keel_field *labelled_field(const keel_csv_labels *labels, const keel_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (labels->field ? !strcmp(labels->field, type->fields[i].name) : type->field_count == 1)
            return &type->fields[i];
    return NULL;
}

static keel_status check_labels(const keel_csv_labels *labels)
{
    const keel_type_record *record = keel_type_record_of(labels->type);
    if (!record)
        return keel_error_status();
    const keel_field *field = labelled_field(labels, &record->type);
    if (!field || !keel_scalar_is_integer(field->scalar))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the labels of '%s' must name an integer field of it",
                         record->type.name);
    for (size_t i = 0; i < labels->count; i++)
        if (!labels->names || !labels->names[i] || !labels->names[i][0])
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "label %zu of '%s' is null or empty", i,
                             record->type.name);
    return KEEL_OK;
}

keel_status keel_csv_check_form(char delimiter, char decimal, const keel_csv_labels *labels,
                                size_t label_count)
{
    if (!strchr(",;\t|", delimiter))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a CSV delimiter is a comma, semicolon, tab or '|'");
    if (!strchr(".,", decimal))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a decimal mark is a point or a comma");
    if (label_count && !labels)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "label_count is %zu, but labels is null",
                         label_count);
    for (size_t i = 0; i < label_count; i++)
        KEEL_TRY(check_labels(&labels[i]));
    return KEEL_OK;
}

const keel_csv_labels *keel_csv_find_labels(const keel_csv_labels *labels, size_t label_count,
                                            const keel_type *type, const keel_field *field)
{
    for (size_t i = 0; i < label_count; i++)
        if (&keel_type_record_of(labels[i].type)->type == type &&
            labelled_field(&labels[i], type) == field)
            return &labels[i];
    return NULL;
}

keel_enum_label keel_csv_label(const keel_csv_column *column, size_t i)
{
    const keel_schema *own = keel_field_labels(column->type, column->field);
    if (column->labels && i < column->labels->count)
        return (keel_enum_label){column->labels->names[i], (int64_t)i};
    return !column->labels && own && i < own->label_count ? own->labels[i] : (keel_enum_label){0};
}

const char *keel_csv_label_of(const keel_csv_column *column, uint64_t value)
{
    if (column->labels)
        return value < column->labels->count ? column->labels->names[value] : NULL;
    return keel_labels_name(keel_field_labels(column->type, column->field), value);
}

/* Two labels of a type may differ only in case, so the exact one comes first. */
bool keel_csv_find_label(const keel_csv_column *column, const char *text, int64_t *value)
{
    const keel_schema *own = column->labels ? NULL : keel_field_labels(column->type, column->field);
    const keel_enum_label *exact = own ? keel_labels_find(own, text, strlen(text)) : NULL;
    keel_enum_label label = exact ? *exact : keel_csv_label(column, 0);
    for (size_t i = 1; label.name && !keel_csv_same_word(text, label.name); i++)
        label = keel_csv_label(column, i);
    *value = label.value;
    return label.name;
}

bool keel_csv_needs_apostrophe(const char *text)
{
    text += strspn(text, " '");
    /* East Asian spreadsheets also take the full-width forms of these signs. */
    if (!strncmp(text, "\xEF\xBC", 2))
        return text[2] && strchr("\x9D\x8B\x8D\xA0", text[2]);
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *keel_csv_quote(const char *text, char quote[KEEL_CSV_QUOTE_SIZE])
{
    size_t size = 0;
    while (*text && size < KEEL_CSV_QUOTE_SIZE - 8) {
        uint32_t code;
        size_t length = keel_utf8_decode(text, SIZE_MAX, &code);
        bool shown = length && code >= ' ' && (code < 0x7F || code >= 0xA0);
        memcpy(quote + size, shown ? text : "?", shown ? length : 1);
        size += shown ? length : 1;
        text += length ? length : 1;
    }
    (void)snprintf(quote + size, KEEL_CSV_QUOTE_SIZE - size, "%s", *text ? "..." : "");
    return quote;
}

bool keel_csv_same_word(const char *a, const char *b)
{
    while (*a && keel_csv_lower(*a) == keel_csv_lower(*b))
        a++, b++;
    return !*a && !*b;
}
