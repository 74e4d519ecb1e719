/* sieve.c - chooses jobs by their size, their time limit, their constraint and their reason. */
#include "cli/sacct/sieve.h"

#include "common/config/gres.h"

#include <string.h>
#include <strings.h>

/* "4", "2-8" or "1k". */
static int set_range(void *field, const char *value, struct error *err)
{
    struct bounds *bounds = field;
    AUTO_FREE char *least = xstrdup(value);
    char *most = least;
    strsep(&most, "-");
    bounds->is_set = true;
    if (gres_parse_count(least, &bounds->least, err) < 0 ||
        gres_parse_count(most ? most : least, &bounds->most, err) < 0 || bounds->least > bounds->most)
        return error_set(err, ERR_USAGE, "expected a count or MIN-MAX, not '%.80s'", value);
    return 0;
}

static int set_minutes(void *field, const char *value, struct error *err)
{
    uint32_t minutes;
    if (parse_minutes(value, &minutes, err) < 0)
        return -1;
    *(struct bounds *)field = (struct bounds){ true, minutes, minutes };
    return 0;
}

static int set_het(void *field, const char *value, struct error *err)
{
    if (value && !list_contains_any_case("yes,y,no,n", value))
        return error_set(err, ERR_USAGE, "--whole-hetjob takes yes or no, and not '%.80s'", value);
    ((struct sieve *)field)->het = value && list_contains_any_case("no,n", value) ? HET_ONLY_NAMED : HET_WHOLE;
    return 0;
}

#define AT(field) .offset = offsetof(struct sieve, field)
const struct cli_option sieve_option_rows[] = {
    { OPTION_GROUP("Choosing jobs") },
    { "nnodes", 'i', "MIN[-MAX]", set_range, AT(nodes), NULL, "only jobs that got so many nodes", 6 },
    { "ncpus", 'I', "MIN[-MAX]", set_range, AT(cpus), NULL, "only jobs that got so many CPUs", 6 },
    { "timelimit-min", 'k', "TIME", set_minutes, AT(least_minutes), NULL, "only jobs with this time limit", 6 },
    { "timelimit-max", 'K', "TIME", set_minutes, AT(most_minutes), NULL, "with -k: or with a longer one, up to this",
      6 },
    { "constraints", 'C', "FEATURES", option_string, AT(constraints), NULL, "only jobs that name all of these", 6 },
    { "reason", 'R', "REASONS", option_string, AT(reasons), NULL, "only jobs with one of these reasons", 6 },
    { "whole-hetjob", 0, "[=yes|no]", set_het, 0, NULL, "with -j: all components of a job, or only those named", 6 },
    { 0 },
};

static bool is_within(struct bounds bounds, uint64_t value)
{
    return !bounds.is_set || (value >= bounds.least && value <= bounds.most);
}

static bool names_all(const char *constraint, const char *features)
{
    AUTO_STRINGS struct strings named = { 0 };
    AUTO_STRINGS struct strings wanted = { 0 };
    strings_split(&named, constraint ? constraint : "", "&|,*()[] ");
    strings_split(&wanted, features, ",");
    for (size_t i = 0; i < wanted.count; i++)
        if (!strings_contain(named.items, named.count, wanted.items[i]))
            return false;
    return true;
}

/* By its own id, or as "7+1". */
static bool is_named(const ListHistory *request, const JobEntry *job)
{
    struct brief offset = briefly("+%u", job->id - job->het->id);
    for (size_t i = 0; i < request->n_targets; i++) {
        const HistoryTarget *target = request->targets[i];
        if (target->indexes ? target->job == job->het->id && strcmp(target->indexes, offset.text) == 0
                            : target->job == job->id)
            return true;
    }
    return !request->n_targets;
}

bool sieve_admits(const struct sieve *sieve, const ListHistory *request, const JobEntry *job)
{
    const Allotment *given = job->whole->given;
    struct bounds minutes = sieve->least_minutes;
    if (sieve->most_minutes.is_set)
        minutes.most = sieve->most_minutes.most;
    return is_within(sieve->nodes, given ? given->nodes : 0) && is_within(sieve->cpus, given ? given->cpus : 0) &&
           is_within(minutes, job->minutes) &&
           (!sieve->constraints || names_all(job->constraint, sieve->constraints)) &&
           (!sieve->reasons || list_contains_any_case(sieve->reasons, job->reason)) &&
           (sieve->het != HET_ONLY_NAMED || !job->het || is_named(request, job));
}
