/* Times candidates against each other. They take turns of a few calls, in shuffled rounds. */
#ifndef KERNRANK_ENGINE_RACE_H
#define KERNRANK_ENGINE_RACE_H

#include "engine/problem_run.h"

/* One call, only to learn what it launches. */
void race_trace_launches(struct problem_run *run, struct candidate_run *candidate);
/* After candidate_try: drops the timing of that call, unless calls are too long to spare one. */
void race_take_first_call(struct problem_run *run, struct candidate_run *candidate);
/* A newcomer's first turn: a single call if it is far behind `best_us`. */
void race_screen(struct problem_run *run, struct candidate_run *candidate, double best_us);
/* Gives the present leaders more samples, so that the search does not follow a lucky one. */
void race_confirm_leaders(struct problem_run *run);
/* One shuffled round. The rows take in the new samples. */
void race_round(struct problem_run *run, const struct candidate_runs *candidates);
/* The same, for first calls. Those that the task names are checked. It makes finalists of those
 * that pass. */
void race_checked_round(struct problem_run *run, const struct candidate_runs *candidates);
/* Mistrusts those that are clearly under the floor, and still are in a round beside it. */
void race_against_floor(struct problem_run *run, const struct candidate_runs *candidates);
/* The seconds to keep for race_final. */
double race_reserve_s(const struct problem_run *run);
/* Races the leaders, baselines and floor afresh, checks them again and saves their rows. */
void race_final(struct problem_run *run, double until_s);
/* After race_final: whether all the finalists have become much slower, or much faster. */
bool race_drifted(const struct problem_run *run);
/* Undoes race_final. If that fits in `room_s`, it also times every leader afresh. */
void race_reopen(struct problem_run *run, double room_s);

#endif
