/* From a file or from memory to Jansson's tree. */
#ifndef KEEL_ADDONS_JSON_PARSE_H
#define KEEL_ADDONS_JSON_PARSE_H

#include "addons/json/failure.h"

/* The caller owns the document. A failure names the file. */
keel_status keel_json_parse(const keel_json_read_desc *desc, json_t **document);

#endif
