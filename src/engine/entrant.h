/* The steps that one candidate goes through. Each leaves its outcome in the entrant's row. */
#ifndef KERNRANK_ENGINE_ENTRANT_H
#define KERNRANK_ENGINE_ENTRANT_H

#include "engine/contest.h"

struct entrant *entrant_prepare(struct contest *contest, struct lane *lane, const char *config);
/* Its first call, which is checked and never counts as a sample. */
void entrant_try(struct contest *contest, struct entrant *entrant);
/* Another checked call, with other poison; notices answers that change from call to call. */
void entrant_try_again(struct contest *contest, struct entrant *entrant);
/* Runs it `count` times as shots, for the device to collect. */
void entrant_shoot(struct contest *contest, struct entrant *entrant, int count);

/* Whether nothing has gone against it so far. */
bool entrant_is_sound(const struct entrant *entrant);
const char *entrant_config(const struct entrant *entrant);
void entrant_reject(struct entrant *entrant, enum status status, const char *reason);
void entrant_report(struct contest *contest, struct entrant *entrant, bool durable);
/* Saves its row if need be, and frees it. */
void entrant_retire(struct contest *contest, struct entrant *entrant);

#endif
