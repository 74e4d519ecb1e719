/*
 * archive.h - reads the history on a connection of its own, which neither waits for a commit nor holds one up.
 * Every call blocks, and one thread at a time may use an archive.
 */
#pragma once

#include "common/wire/message.h"

/* A page ends when it has this much, or has cost this much to find. */
enum { ARCHIVE_PAGE_BYTES = 128 << 10, ARCHIVE_PAGE_RECORDS = 4000 };

struct archive;

/* A store must be open on that folder. */
struct archive *archive_open(const char *folder, struct error *err);
/* Accepts NULL. */
void archive_close(struct archive *archive);
/* What has been committed by now. Nothing is held between pages, however slowly they are asked for. */
HistoryPage *archive_read_page(struct archive *archive, const ListHistory *request, int64_t now_ms, struct arena *arena,
                               struct error *err);
