/* page.h - explanations as lines for people, on standard output. On a terminal they are wrapped. */
#pragma once

#include "common/wire/message.h"

/* Each line of the result begins with that many spaces. */
void page_print(int indent, const char *format, ...) PRINTF_LIKE(2, 3);
void page_explanation(const Explanation *explanation);
/* The caller's jobs, under one heading for each cause. */
void page_waiting(WaitingRow *const *rows, size_t count);
/* "--partition=gpu --gres=gpu:2" */
NEVER_NULL char *page_request(const WaitingRow *row);
