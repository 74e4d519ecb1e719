/* cells.c - how each plain type of field reads in a column. */
#include "cli/listing/columns.h"

#include "common/base/clock.h"
#include "common/base/users.h"
#include "common/config/gres.h"

#include <protobuf-c/protobuf-c.h>
#include <uthash.h>

void cell_set(struct cell *cell, const char *text, uint64_t rank)
{
    text_add(&cell->text, text);
    cell->rank = rank;
    cell->is_ranked = true;
}

void cell_set_number(struct cell *cell, uint64_t number)
{
    cell_set(cell, format_number(number).text, number);
}

void cell_add_tres(struct cell *cell, const char *gres)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gres_list list;
    gres_parse(gres, NULL, &list, &arena, &(struct error){ 0 });
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.items[i].name;
        uint64_t count = gres_count(list, name, NULL);
        if (count && !gres_mentions((struct gres_list){ list.items, i }, name))
            text_printf(&cell->text, "%sgres/%s=%s", cell->text.length ? "," : "", name, format_number(count).text);
    }
}

void cell_string(struct cell *cell, const void *field)
{
    const char *string = *(const char *const *)field;
    text_add(&cell->text, string ? string : "");
}

void cell_u32(struct cell *cell, const void *field)
{
    cell_set_number(cell, *(const uint32_t *)field);
}

void cell_u32_unless_0(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        cell_u32(cell, field);
}

void cell_u64_unless_0(struct cell *cell, const void *field)
{
    if (*(const uint64_t *)field)
        cell_u64(cell, field);
}

void cell_u64(struct cell *cell, const void *field)
{
    cell_set_number(cell, *(const uint64_t *)field);
}

void cell_bit(struct cell *cell, const void *field)
{
    cell_set_number(cell, *(const protobuf_c_boolean *)field != 0);
}

void cell_yes_no(struct cell *cell, const void *field)
{
    text_add(&cell->text, *(const protobuf_c_boolean *)field ? "YES" : "NO");
}

void cell_date(struct cell *cell, const void *field)
{
    int64_t wall_ms = *(const int64_t *)field;
    cell_set(cell, "", wall_ms ? (uint64_t)wall_ms : UINT64_MAX);
    if (wall_ms)
        manner_add_date(&cell->manner, wall_ms, cell->manner.time_format ? clock_wall_ms() : 0, &cell->text);
}

/* A directory service may take milliseconds for each name, and a listing may have a million rows. */
struct known_name {
    uint32_t id;
    char *name;
    UT_hash_handle hh;
};

static const char *remembered(struct known_name **cache, uint32_t id, char *(*look_up)(uint32_t))
{
    struct known_name *known;
    HASH_FIND(hh, *cache, &id, sizeof id, known);
    if (!known) {
        known = xcalloc(1, sizeof *known);
        known->id = id;
        known->name = look_up(id);
        HASH_ADD(hh, *cache, id, sizeof id, known);
    }
    return known->name;
}

void cell_user(struct cell *cell, const void *field)
{
    static struct known_name *users;
    text_add(&cell->text, remembered(&users, *(const uint32_t *)field, user_name));
}

void cell_group(struct cell *cell, const void *field)
{
    static struct known_name *groups;
    text_add(&cell->text, remembered(&groups, *(const uint32_t *)field, group_name));
}

void cell_limit(struct cell *cell, const void *field)
{
    cell_set(cell, format_limit(*(const uint32_t *)field).text, *(const uint32_t *)field);
}

void cell_limit_unless_0(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        cell_limit(cell, field);
}

void cell_limit_short(struct cell *cell, const void *field)
{
    cell_set(cell, format_limit_short(*(const uint32_t *)field).text, *(const uint32_t *)field);
}

void cell_elapsed_short(struct cell *cell, const void *field)
{
    int64_t elapsed_ms = *(const int64_t *)field;
    cell_set(cell, format_duration_short(elapsed_ms / 1000).text, (uint64_t)elapsed_ms);
}

void cell_cluster(struct cell *cell, const void *field)
{
    cell_string(cell, &cell->manner.cluster);
}
