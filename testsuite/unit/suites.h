/* suites.h - each test file adds its cases to the one suite. */
#pragma once

#include <check.h>
#include <string.h>

#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        const char *whole_ = (text);                                                                                   \
        ck_assert_msg(whole_ &&strstr(whole_, (part)), "'%s' lacks '%s'", whole_ ? whole_ : "(null)", (part));         \
    } while (0)

/* For a test that runs once for each row of a table. */
#define add_table_test(cases, test, table) tcase_add_loop_test((cases), (test), 0, (int)COUNT_OF(table))

typedef void cases_fn(TCase *cases);
cases_fn history_cases, step_cases, het_cases, het_proof_cases, script_cases, cloud_cases, dynamic_cases;
cases_fn listing_cases, option_cases, container_cases, vacancy_cases, complaints_cases;
cases_fn array_cases, base_cases, change_cases, dependency_cases, gres_cases, notation_cases, way_cases, channel_cases,
    config_cases, lifecycle_cases, placement_cases, proof_cases, reconcile_cases, review_cases, shake_cases,
    limit_cases, site_cases, size_cases, store_cases, verdict_cases, why_cases, policy_cases, backfill_cases,
    rule_change_cases;
