/* orders.h - turns the model's effects into messages. */
#pragma once

#include "ctld/server/link.h"

/* Takes all effects. An order for an agent that is away is dropped: reconciliation gives it again. */
void orders_issue(struct server *server);
/* Sent after the next commit. `body` is the message that goes with `kind`. */
void orders_send(struct link *link, Order__BodyCase kind, void *body);
/* The Reply that orders_send() would send. */
ProtobufCBinaryData orders_pack(Order__BodyCase kind, void *body);
