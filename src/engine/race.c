#include "engine/race.h"

#include "base/clock.h"
#include "base/integer.h"
#include "engine/candidate_run.h"
#include "engine/examine.h"
#include "engine/provider_search.h"

enum {
    TURN_SAMPLES = 3,
    CONFIRMED_LEADERS = 6,
    CONFIRMED_SAMPLES = 9,
    SEMIFINALISTS = 16,
    FINALISTS = 6,
    FLOOR_FINALISTS = 2,
    FINAL_ROUNDS = 33,
    USUAL_SAMPLES = 5,
};
#define SEED_REACH 1.25  /* times the leader's time */
#define DRIFT 1.3        /* times what the finalists took in the search */
#define FINAL_SHARE 0.15 /* of the budget */
/* A time is clearly under the floor if it is still under this share of it with the slack added. */
#define FLOOR_SHARE (2.0 / 3)
#define FLOOR_SLACK_US 1

struct turn {
    struct candidate_run *candidate;
    int lead_in, samples;
    bool checked;
};

/* A kernel that follows itself finds its instructions cached and one that follows another does
 * not. A lead-in call, which is dropped, puts every candidate in the first case. */
static struct turn turn_for(const struct problem_run *run, struct candidate_run *candidate) {
    if (candidate_expected_us(candidate) < LONG_CALL_US)
        return (struct turn){candidate, 1, TURN_SAMPLES};
    return (struct turn){candidate, run->settings->cache == CACHE_WARM, 1};
}

static double turn_s(const struct problem_run *run, struct candidate_run *candidate) {
    struct turn turn = turn_for(run, candidate);
    return (turn.lead_in + turn.samples) *
           (candidate_expected_us(candidate) + run->timing_overhead_us) * 1e-6;
}

static void take_samples(const struct turn *turn, struct timing *timings) {
    struct candidate_run *candidate = turn->candidate;
    struct row *row = &candidate->row;
    for (struct timing *timing = timings + turn->lead_in;
         timing < timings + turn->lead_in + turn->samples; timing++) {
        if (!(timing->time_us > 0))
            continue;
        VEC_PUSH(&candidate->times, timing->time_us);
        VEC_PUSH(&candidate->busy_times, timing->busy_us);
        /* The launches on show are those of a typical call. */
        if (row->launches.count && fabs(timing->time_us - row->time_us) > row->spread_us / 2)
            continue;
        launches_free(&row->launches);
        row->launches = timing->launches;
        timing->launches = (struct launches){0};
    }
    struct estimate time = samples_estimate(&candidate->times);
    row->time_us = time.median;
    row->spread_us = time.spread;
    row->sample_count = time.count;
    row->busy_us = samples_estimate(&candidate->busy_times).median;
    candidate->unsaved = true;
}

/* Every turn of a user's kernel is checked. Its rivals then find the outputs as it does. */
static void run_turn(struct problem_run *run, const struct turn *turn) {
    enum call_checks kind = run->has_users ? CALLS_POISONED : CALLS_PLAIN;
    if (run->checks && (turn->checked || candidate_is_users(turn->candidate)))
        kind = CALLS_CHECKED;
    candidate_time(run, turn->candidate, turn->lead_in + turn->samples, kind);
}

static void run_turns(struct problem_run *run, const struct turn *turns, size_t count) {
    double start_s = clock_now_s(), busy_us = 0;
    size_t done = 0, at = 0;
    for (; done < count && !problem_run_abandoned(run); done++)
        run_turn(run, &turns[done]);
    SCOPED_VEC(timings) timings = {0};
    run->device->ops->collect(run->device, &timings);
    for (size_t i = 0; i < done; i++) {
        size_t next = at + (size_t)(turns[i].lead_in + turns[i].samples);
        if (next <= timings.count && candidate_is_sound(turns[i].candidate))
            take_samples(&turns[i], timings.items + at);
        at = next;
    }
    for (size_t i = 0; i < timings.count; i++) {
        busy_us += fmax(timings.items[i].time_us, 0);
        launches_free(&timings.items[i].launches);
    }
    if (count > 1 && timings.count)
        run->timing_overhead_us =
            fmax((clock_now_s() - start_s) * 1e6 - busy_us, 0) / (double)timings.count;
}

void race_trace_launches(struct problem_run *run, struct candidate_run *candidate) {
    /* The first call may tune or load, and launch other kernels than later ones do. */
    run_turns(run, &(struct turn){candidate, candidate->prepared.tunes, 1}, 1);
    candidate->times.count = candidate->busy_times.count = 0;
    candidate->row.time_us = (double)NAN;
}

void race_take_first_call(struct problem_run *run, struct candidate_run *candidate) {
    SCOPED_VEC(timings) timings = {0};
    if (candidate_is_default(candidate))
        run->device->ops->collect(run->device, &timings);
    if (timings.count == 1 && candidate_is_sound(candidate) && candidate_is_long(run, candidate))
        take_samples(&(struct turn){candidate, 0, 1}, timings.items);
    for (size_t i = 0; i < timings.count; i++)
        launches_free(&timings.items[i].launches);
}

void race_screen(struct problem_run *run, struct candidate_run *candidate, double best_us) {
    struct turn turn = turn_for(run, candidate);
    if (candidate->rough_us > 2 * best_us + 100 && !candidate->is_required)
        turn = (struct turn){candidate, 0, 1};
    for (int attempt = 0; attempt < 3 && candidate_is_sound(candidate) && !candidate->times.count;
         attempt++)
        run_turns(run, &turn, 1);
    if (candidate_is_sound(candidate) && !candidate->times.count)
        candidate_reject(candidate, STATUS_FAILED, "the timer saw no complete call of it");
}

static void run_round(struct problem_run *run, const struct candidate_runs *candidates,
                      bool checked) {
    SCOPED_PTR struct turn *turns = xcalloc(candidates->count, sizeof *turns);
    size_t count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate_run *candidate = candidates->items[i];
        if (!candidate_is_sound(candidate))
            continue;
        turns[count] = turn_for(run, candidate);
        turns[count].lead_in |= checked; /* a first call loads code */
        turns[count++].checked =
            checked && strings_contain(&run->task->candidates, candidate->row.candidate);
    }
    random_shuffle(&run->random, turns, count, sizeof *turns);
    if (count)
        run_turns(run, turns, count);
}

void race_round(struct problem_run *run, const struct candidate_runs *candidates) {
    run_round(run, candidates, false);
}

void race_checked_round(struct problem_run *run, const struct candidate_runs *candidates) {
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i]->rough_us = problem_rough_us(&run->task->problem);
    run_round(run, candidates, true);
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i]->row.finalist = row_is_rankable(&candidates->items[i]->row);
}

static void report_all(struct problem_run *run, const struct candidate_runs *candidates,
                       bool durable) {
    for (size_t i = 0; i < candidates->count; i++)
        candidate_report(run, candidates->items[i], durable);
}

static double round_s(const struct problem_run *run, const struct candidate_runs *candidates) {
    double total_s = 0;
    for (size_t i = 0; i < candidates->count; i++)
        total_s += turn_s(run, candidates->items[i]);
    return total_s;
}

void race_confirm_leaders(struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run), unsure = {0};
    for (size_t i = 0; i < leaders.count && i < CONFIRMED_LEADERS; i++)
        if (leaders.items[i]->times.count < CONFIRMED_SAMPLES)
            VEC_PUSH(&unsure, leaders.items[i]);
    if (round_s(run, &unsure) < 0.02 * run->budget_s) {
        race_round(run, &unsure);
        report_all(run, &unsure, false);
    }
}

static int64_t least_samples(const struct problem_run *run, const struct candidate_run *candidate) {
    if (run->settings->samples != FIELD_AUTO)
        return run->settings->samples;
    return candidate_is_long(run, candidate) ? 1 : USUAL_SAMPLES;
}

/* The time that a finalist needs for the least number of samples and for its checks. */
static double least_s(const struct problem_run *run, struct candidate_run *candidate) {
    return (double)(ceil_div(least_samples(run, candidate), turn_for(run, candidate).samples) + 1) *
               turn_s(run, candidate) +
           examine_candidate_s(run, candidate);
}

/* The required candidates and the fastest that a program could run always; then, while `room_s`
 * lasts, the next fastest, and the seeds and the best of each provider that come close. */
static struct candidate_runs choose_finalists(const struct problem_run *run, double room_s) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    struct candidate_runs chosen = {0};
    size_t first = 0;
    while (problem_run_needs_kernel(run) && first < leaders.count &&
           candidate_is_default(leaders.items[first]))
        first++;
    for (size_t i = 0; i < leaders.count; i++) {
        if (leaders.items[i]->is_required || i == first) {
            VEC_PUSH(&chosen, leaders.items[i]);
            room_s -= least_s(run, leaders.items[i]);
        }
    }
    for (size_t i = first + 1; i < leaders.count; i++) {
        struct candidate_run *candidate = leaders.items[i];
        bool first_of_provider = true;
        for (size_t j = 0; j < i; j++)
            first_of_provider &= leaders.items[j]->search != candidate->search;
        double behind = candidate->row.time_us / leaders.items[0]->row.time_us;
        bool deserves = i < FINALISTS || (first_of_provider && behind < 2) ||
                        (candidate->is_seed && behind < SEED_REACH);
        if (!candidate->is_required && deserves && least_s(run, candidate) <= room_s) {
            VEC_PUSH(&chosen, candidate);
            room_s -= least_s(run, candidate);
        }
    }
    return chosen;
}

double race_reserve_s(const struct problem_run *run) {
    if (run->task->depth == DEPTH_QUICK)
        return 0;
    SCOPED_VEC(candidate_runs) essential = choose_finalists(run, 0);
    double needed_s = 0;
    for (size_t i = 0; i < essential.count; i++)
        needed_s += least_s(run, essential.items[i]);
    return fmax(FINAL_SHARE * run->budget_s, needed_s) + examine_inputs_s(run);
}

static void forget_samples(const struct candidate_runs *candidates) {
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i]->times.count = candidates->items[i]->busy_times.count = 0;
}

/* The leaders were timed at different moments of the search. Meeting once puts them in order. */
static void run_semifinal(struct problem_run *run, double room_s) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    leaders.count = LESSER(leaders.count, SEMIFINALISTS);
    int rounds = leaders.count > FINALISTS ? (int)fmin(room_s / round_s(run, &leaders), 6) : 0;
    if (rounds >= 2)
        forget_samples(&leaders);
    for (int i = 0; i < rounds; i++)
        race_round(run, &leaders);
}

static void add_floors(const struct problem_run *run, struct candidate_runs *field) {
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        candidates_sort(&search->kept);
        for (size_t j = 0; search->provider->kind == PROVIDER_FLOOR && j < search->kept.count &&
                           j < FLOOR_FINALISTS;
             j++)
            if (candidate_is_sound(search->kept.items[j]))
                VEC_PUSH(field, search->kept.items[j]);
    }
}

static bool is_under(const struct candidate_run *candidate, double floor_us) {
    return candidate_is_sound(candidate) && candidate->search->provider->kind != PROVIDER_FLOOR &&
           candidate->row.time_us + FLOOR_SLACK_US < FLOOR_SHARE * floor_us;
}

/* NAN if there is none, or if a default is under it: then the problem can be solved without moving
 * all its bytes, as when alpha is 0. A declared operation's baseline defines it, so it counts too.
 */
static double binding_floor_us(const struct problem_run *run) {
    SCOPED_VEC(candidate_runs) floors = {0}, leaders = provider_searches_leaders(run);
    const struct earlier *earlier = run->task->earlier; /* then no floor is raced */
    double floor_us = earlier && run->checks ? earlier->summary.floor_us : (double)NAN;
    add_floors(run, &floors);
    for (size_t i = 0; run->checks && i < floors.count; i++)
        floor_us = fmin(floor_us, floors.items[i]->row.time_us);
    bool is_declared = run->task->problem.operation->declaration != NULL;
    for (size_t i = 0; i < leaders.count; i++)
        if (leaders.items[i]->row.baseline &&
            (is_declared || !candidate_is_users(leaders.items[i])) &&
            is_under(leaders.items[i], floor_us))
            floor_us = (double)NAN;
    return floor_us;
}

static void mistrust_under_floor(const struct problem_run *run,
                                 const struct candidate_runs *field) {
    double floor_us = binding_floor_us(run);
    for (size_t i = 0; i < field->count; i++)
        if (is_under(field->items[i], floor_us))
            candidate_mistrust(
                field->items[i],
                "it takes %.4g us, and merely moving the problem's bytes takes %.4g us",
                field->items[i]->row.time_us, floor_us);
}

void race_against_floor(struct problem_run *run, const struct candidate_runs *candidates) {
    SCOPED_VEC(candidate_runs) field = {0};
    double floor_us = binding_floor_us(run);
    for (size_t i = 0; i < candidates->count; i++)
        if (is_under(candidates->items[i], floor_us))
            VEC_PUSH(&field, candidates->items[i]);
    if (!field.count)
        return;
    add_floors(run, &field);
    forget_samples(&field);
    race_round(run, &field);
    mistrust_under_floor(run, &field);
}

static bool lacks_samples(const struct problem_run *run, const struct candidate_runs *field) {
    for (size_t i = 0; i < field->count; i++)
        if (candidate_is_sound(field->items[i]) &&
            (int64_t)field->items[i]->times.count < least_samples(run, field->items[i]))
            return true;
    return false;
}

static void conclude(struct problem_run *run, struct candidate_run *candidate) {
    enum { MOST_SAVED_SAMPLES = 256 };
    if (!candidate_is_sound(candidate))
        return;
    if (candidate->search->provider->kind == PROVIDER_FLOOR) {
        run->summary.floor_us = fmin(run->summary.floor_us, candidate->row.time_us);
        return;
    }
    candidate->row.finalist = true;
    for (size_t i = 0; i < candidate->times.count && i < MOST_SAVED_SAMPLES; i++)
        VEC_PUSH(&candidate->row.samples, candidate->times.items[i]);
    /* Some faults show only after many calls, or only in calls that follow each other closely. */
    struct turn turn = turn_for(run, candidate);
    if (run->checks && !(candidate_is_default(candidate) && candidate_is_long(run, candidate)))
        run_turns(run, &(struct turn){candidate, turn.lead_in + turn.samples, 0, true}, 1);
}

/* Defaults were not picked for their times, so their earlier samples are as good as new ones. */
static bool may_keep_samples(const struct problem_run *run, const struct candidate_runs *field) {
    for (size_t i = 0; i < field->count; i++)
        if (field->items[i]->search->provider->kind != PROVIDER_FLOOR &&
            !(candidate_is_default(field->items[i]) && candidate_is_long(run, field->items[i])))
            return false;
    return true;
}

static void race_finalists(struct problem_run *run, const struct candidate_runs *field,
                           double until_s) {
    if (!may_keep_samples(run, field))
        forget_samples(field);
    until_s -= examine_inputs_s(run);
    for (size_t i = 0; i < field->count; i++)
        until_s -= examine_candidate_s(run, field->items[i]);
    /* A timer that keeps losing calls must not keep the race going for ever. */
    int64_t most_rounds = GREATER(FINAL_ROUNDS, 2 * run->settings->samples);
    for (int64_t round = 0; round < most_rounds && !problem_run_abandoned(run); round++) {
        bool time_left = round < FINAL_ROUNDS && clock_now_s() + round_s(run, field) < until_s;
        if (!time_left && !lacks_samples(run, field))
            break;
        race_round(run, field);
        if (round % 8 == 1)
            report_all(run, field, false);
        problem_run_progress(run, PHASE_FINAL);
    }
    for (size_t i = 0; i < field->count && !problem_run_abandoned(run); i++)
        conclude(run, field->items[i]);
    examine(run, field);
    mistrust_under_floor(run, field);
}

static bool all_sound(const struct candidate_runs *field) {
    for (size_t i = 0; i < field->count; i++)
        if (!candidate_is_sound(field->items[i]))
            return false;
    return true;
}

void race_final(struct problem_run *run, double until_s) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    for (size_t i = 0; i < leaders.count; i++)
        leaders.items[i]->searched_us = leaders.items[i]->row.time_us;
    run_semifinal(run, (until_s - clock_now_s()) / 4);
    /* A finalist that fails its checks held a place that the next in line deserved. */
    for (bool settled = false; !settled;) {
        SCOPED_VEC(candidate_runs) field =
            choose_finalists(run, until_s - clock_now_s() - examine_inputs_s(run));
        add_floors(run, &field);
        race_finalists(run, &field, until_s);
        settled = all_sound(&field) || problem_run_abandoned(run);
        for (size_t i = 0; !settled && i < field.count; i++) {
            field.items[i]->row.finalist = false;
            VEC_FREE(&field.items[i]->row.samples);
        }
        report_all(run, &field, true);
    }
}

bool race_drifted(const struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    int finalists = 0, slower = 0, faster = 0;
    for (size_t i = 0; i < leaders.count; i++) {
        const struct candidate_run *candidate = leaders.items[i];
        double ratio = candidate->row.time_us / candidate->searched_us;
        finalists += candidate->row.finalist;
        slower += candidate->row.finalist && ratio > DRIFT;
        faster += candidate->row.finalist && ratio < 1 / DRIFT;
    }
    return finalists > 1 && (slower == finalists || faster == finalists);
}

void race_reopen(struct problem_run *run, double room_s) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    if (!run->task->earlier)
        run->summary.floor_us = (double)NAN;
    for (size_t i = 0; i < leaders.count; i++) {
        leaders.items[i]->row.finalist = false;
        VEC_FREE(&leaders.items[i]->row.samples);
    }
    if (round_s(run, &leaders) < room_s) {
        forget_samples(&leaders);
        race_round(run, &leaders);
    }
    report_all(run, &leaders, true);
}
