/* privacy.c - one function for each kind of thing that has an owner. */
#include "ctld/server/privacy.h"

#include "ctld/model/rules.h"

bool privacy_hides(const struct call *call, unsigned secrets)
{
    return call->server->config->secrets & secrets && !link_is_admin(call->link);
}

void privacy_narrow(struct call *call, uint32_t **uids, size_t *count)
{
    if (!privacy_hides(call, SECRET_JOBS))
        return;
    uint32_t only = *count ? NO_USER : call->uid;
    for (size_t i = 0; i < *count; i++)
        only = (*uids)[i] == call->uid ? call->uid : only;
    *uids = arena_memdup(&call->memory, &only, sizeof only);
    *count = 1;
}

static uint32_t owner_of(const struct call *call, uint32_t id)
{
    const struct job *job = array_find_job(call->server->cluster, id);
    const struct memory_of *memory = past_find(&call->past, id);
    if (job)
        return job->uid;
    return memory && memory->job ? memory->job->uid : NO_USER;
}

int privacy_check_job(const struct call *call, uint32_t id, struct error *err)
{
    if (privacy_hides(call, SECRET_JOBS) && owner_of(call, id) != call->uid)
        return error_set(err, ERR_NO_JOB, "there is no job %u of yours", id);
    return 0;
}

static bool is_in_account(const struct call *call, const char *account)
{
    return rules_association(call->server->cluster, account, call->uid);
}

bool privacy_hides_association(const struct call *call, const AssociationRecord *association)
{
    if (association->user && association->uid != call->uid && privacy_hides(call, SECRET_USERS))
        return true;
    bool is_top = !association->user && strcmp(association->account, RULES_ROOT) == 0;
    return !is_top && privacy_hides(call, SECRET_ACCOUNTS) && !is_in_account(call, association->account);
}

bool privacy_hides_reservation(const struct call *call, const ReservationRecord *reservation)
{
    AUTO_STRINGS struct strings accounts = { 0 };
    if (!privacy_hides(call, SECRET_RESERVATIONS))
        return false;
    strings_split(&accounts, reservation->accounts ? reservation->accounts : "", ",");
    bool has_user = !reservation->n_uids, has_account = !accounts.count;
    for (size_t i = 0; i < reservation->n_uids; i++)
        has_user |= reservation->uids[i] == call->uid;
    for (size_t i = 0; i < accounts.count; i++)
        has_account |= is_in_account(call, accounts.items[i]);
    return !has_user || !has_account;
}
