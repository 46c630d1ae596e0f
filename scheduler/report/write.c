/* Writing a report in the format asked for. */
#include "scheduler/report/output.h"

static void write_html(keel_output *out, const keel_summary *summary)
{
    static const char marker[] = "@data";
    const char *page = (const char *)keel_report_page;
    const char *data = strstr(page, marker);
    const char *rest = data + strlen(marker);
    keel_output_bytes(out, page, (size_t)(data - page));
    keel_write_json(out, summary);
    keel_output_bytes(out, rest, strlen(rest));
}

keel_status keel_report_write(keel_workload *workload, keel_report_format format,
                              keel_write_fn write, void *user)
{
    static void (*const writers[])(keel_output *,
                                   const keel_summary *) = {[KEEL_REPORT_TEXT] = keel_write_text,
                                                            [KEEL_REPORT_DOT] = keel_write_dot,
                                                            [KEEL_REPORT_JSON] = keel_write_json,
                                                            [KEEL_REPORT_TRACE] = keel_write_trace,
                                                            [KEEL_REPORT_HTML] = write_html};
    KEEL_TRY(keel_workload_check(workload, "write a report"));
    if (!write)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot write a report: the write function is null");
    if ((size_t)format >= sizeof writers / sizeof *writers)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%d is not a keel_report_format", (int)format);
    keel_output out = {
        .format = format, .world = &workload->scheduler->state->root, .write = write, .user = user};
    keel_summary summary;
    if (keel_output_check(&out, keel_summary_make(&summary, workload)))
        writers[format](&out, &summary);
    keel_summary_release(&summary);
    return keel_output_end(&out);
}
