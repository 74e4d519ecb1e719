/* reservations.c - one row for each thing that can be shown of a reservation. */
#include "cli/listing/reservations.h"

#include "common/base/units.h"
#include "common/wire/message.h"

static void state(struct cell *cell, const void *row)
{
    text_add(&cell->text, ((const ReservationRow *)row)->is_active ? "ACTIVE" : "INACTIVE");
}

static void duration(struct cell *cell, const void *field)
{
    const ReservationRecord *record = field;
    text_add(&cell->text, format_duration((record->end_ms - record->start_ms) / 1000).text);
}

static void flags(struct cell *cell, const void *field)
{
    const ReservationRecord *record = field;
    const char *const words[] = {
        record->is_maintenance ? "MAINT" : NULL,
        record->may_overlap ? "OVERLAP" : NULL,
        record->ignores_jobs ? "IGNORE_JOBS" : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i])
            text_add_item(&cell->text, ",", words[i]);
}

#define ROW(member) .offset = offsetof(ReservationRow, member)
#define RECORD VIA(ReservationRow, record)
#define RECORD_HAS(member) RECORD, .offset = offsetof(ReservationRecord, member)

const struct column reservation_columns[] = {
    { 'n', "Name", "RESV_NAME", cell_string, RECORD_HAS(name), .traits = IS_FREE_TEXT },
    { 'T', "State", "STATE", state },
    { 'S', "StartTime", "START_TIME", cell_date, RECORD_HAS(start_ms) },
    { 'e', "EndTime", "END_TIME", cell_date, RECORD_HAS(end_ms) },
    { 'l', "Duration", "DURATION", duration, RECORD, .traits = NEVER_CUT },
    { 'N', "NodeList", "NODELIST", cell_string, RECORD_HAS(nodes) },
    { 'D', "Nodes", "NODES", cell_u32, ROW(nodes) },
    { 0, "Cores", "CORES", cell_u64, ROW(cores) },
    { 'C', "CPUs", "CPUS", cell_u64, ROW(cpus) },
    { 'P', "Partition", "PARTITION", cell_string, RECORD_HAS(partition), "(null)" },
    { 0, "Flags", "FLAGS", flags, RECORD },
    { 'u', "Users", "USERS", cell_string, RECORD_HAS(users), "(null)" },
    { 'a', "Accounts", "ACCOUNTS", cell_string, RECORD_HAS(accounts), "(null)", IS_FREE_TEXT },
    { 0 },
};
