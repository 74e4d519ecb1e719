/* records.h - what `scontrol show` prints of each kind of row: KEY=VALUE words in lines, or JSON. */
#pragma once

#include "cli/listing/document.h"

struct record_kind;
/* The rows are those of the schemas in schemas.h, and a licence is a LicenseRow. */
extern const struct record_kind job_records, step_records, node_records, partition_records, reservation_records,
    license_records;

struct record_style {
    bool one_line, with_details, is_json;
};

void records_print(const struct record_kind *kind, struct record_style style, const char *cluster, void *const *rows,
                   size_t count);
