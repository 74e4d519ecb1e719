/* screen.h - puts submissions and job updates before the submit hook, if there is one. */
#pragma once

#include "ctld/sched/control.h"
#include "ctld/server/call.h"

/*
 * Each returns whether the hook has had its say. If not, `handle` gets the call again once it has, unless the call is
 * refused. A submission is then in call->request as the hook has left it.
 */
bool screen_submission(struct call *call, void (*handle)(struct call *call));
/* `rulings` is left NULL if the hook was not concerned. */
bool screen_control(struct call *call, void (*handle)(struct call *call), const struct rulings **rulings);

/*
 * For a submission that has been screened and would be refused. It keeps the suggestions that still fit once the hook
 * has seen them, and then calls `handle`, at once or later.
 */
void screen_suggestions(struct call *call, struct suggestions *list, void (*handle)(struct call *call));
/* Adds a line with the options that the hook has changed in a submission, if there are any. */
void screen_tell_changes(const struct call *call, struct text *lines);
