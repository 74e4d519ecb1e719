/* main.c - runs the unit tests, each in a process and a scratch folder of its own. CK_RUN_CASE picks one file's. */
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <stdlib.h>

int main(void)
{
    static const struct {
        const char *name;
        cases_fn *add;
    } files[] = {
        { "base", base_cases },
        { "channel", channel_cases },
        { "complaints", complaints_cases },
        { "config", config_cases },
        { "lifecycle", lifecycle_cases },
        { "placement", placement_cases },
        { "reconcile", reconcile_cases },
        { "review", review_cases },
        { "containers", container_cases },
        { "vacancies", vacancy_cases },
        { "sizes", size_cases },
        { "store", store_cases },
        { "verdicts", verdict_cases },
        { "arrays", array_cases },
        { "changes", change_cases },
        { "dependencies", dependency_cases },
        { "gres", gres_cases },
        { "notations", notation_cases },
        { "options", option_cases },
        { "limits", limit_cases },
        { "site", site_cases },
        { "rule-changes", rule_change_cases },
        { "shake", shake_cases },
        { "ways", way_cases },
        { "proof", proof_cases },
        { "why", why_cases },
        { "policy", policy_cases },
        { "backfill", backfill_cases },
        { "listing", listing_cases },
        { "history", history_cases },
        { "steps", step_cases },
        { "het", het_cases },
        { "het-proof", het_proof_cases },
        { "scripts", script_cases },
        { "cloud", cloud_cases },
        { "dynamic", dynamic_cases },
    };
    setenv("TZ", "UTC", 1);
    Suite *suite = suite_create("muster");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        TCase *cases = tcase_create(files[i].name);
        tcase_set_timeout(cases, 300);
        tcase_add_checked_fixture(cases, world_set_up, world_tear_down);
        files[i].add(cases);
        suite_add_tcase(suite, cases);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
