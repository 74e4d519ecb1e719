/* mail.h - runs MailProg, off the event loop and under a deadline. A crash can lose mail, but never sends it twice. */
#pragma once

#include "ctld/server/server.h"

struct mailer *mailer_create(struct event_base *base);
/* Goes on sending for a few seconds, and drops what is left. */
void mailer_destroy(struct mailer *mailer);

/* For an EFFECT_MAIL. NULL if there is nobody to send it to. */
struct mail *mail_compose(const struct cluster *cluster, const struct effect *effect);
/* Takes the mail. */
void mail_send(struct mailer *mailer, struct mail *mail);
/* Accepts NULL. */
void mail_destroy(struct mail *mail);
