#include "results/findings.h"
#include "tests/unit/rankings.h"
#include "trace/occupancy.h"

#define MIB 1048576.0
#define SUMS "reduce shape=4096x4096 axes=1 dtype=f32" /* reads 64 MiB */

static const struct sm_limits hopper = {2048, 32, 1 << 16, 228 << 10, 1 << 10};

/* From words KEY=VALUE. */
static struct counter_values values_of(const char *text) {
    SCOPED(strings) words = {0};
    struct counter_values values = {0};
    text_split(text, ' ', &words);
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i], *key = strsep(&value, "=");
        counter_values_add(&values, key, strtod(value, NULL));
    }
    return values;
}

TEST(a_call_adds_up_its_kernels) {
    struct counter_values kernels[] = {
        values_of("dram__bytes_read.sum=100 dram__bytes_op_write.sum=1 sm__cycles_active.max=30 "
                  "lts__t_sectors_lookup_hit.sum=0 lts__t_sectors.sum=30 sm__cycles_active.avg=33 "
                  "sm__warps_active.sum=1 sm__warps_active.sum.peak_sustained_active=8 a.sum=1 "
                  "a.sum.per_second=10 lts__t_bytes.sum=5"),
        values_of("dram__bytes_read.sum=20 dram__bytes_op_write.sum=2 sm__cycles_active.max=10 "
                  "lts__t_sectors_lookup_hit.sum=10 lts__t_sectors.sum=10 sm__cycles_active.avg=10 "
                  "sm__warps_active.sum=8 sm__warps_active.sum.peak_sustained_active=8 a.sum=2 "
                  "a.sum.per_second=50")};
    SCOPED(strings) further = {0};
    SCOPED(counter_values) call = {0};
    text_split("a.sum,a.sum.per_second", ',', &further);
    counters_combine(kernels, COUNT_OF(kernels), &further, &call);
    assert_true(counter_values_get(&call, COUNTER_DRAM_READ) == 120);
    assert_true(counter_values_get(&call, COUNTER_DRAM_WRITE) == 3);
    assert_true(counter_values_get(&call, COUNTER_L2_HITS) == 0.25);
    assert_true(counter_values_get(&call, COUNTER_SM_BALANCE) == 1);
    assert_true(counter_values_get(&call, COUNTER_OCCUPANCY) == 0.125);
    assert_true(isnan(counter_values_get(&call, COUNTER_L2)));
    assert_true(counter_values_find(&call, "a.sum") == 3);
    assert_true(counter_values_find(&call, "a.sum.per_second") == 20);
    counter_values_free(&kernels[0]);
    counter_values_free(&kernels[1]);
}

static void assert_occupancy(int64_t threads, int64_t registers, int64_t shared_bytes, int warps,
                             const char *limit) {
    struct launch launch = {NULL, {1000, 1, 1}, {threads, 1, 1}, registers, shared_bytes, 1};
    struct occupancy occupancy = occupancy_of(&(struct launches){&launch, 1}, &hopper, 132);
    assert_int_equal(lround(64 * occupancy.possible), warps);
    assert_string_equal(occupancy.limit, limit);
    assert_true(occupancy.idle_sms == 0);
}

TEST(the_scarcest_resource_limits_occupancy) {
    assert_occupancy(256, 32, 0, 64, "");
    assert_occupancy(256, 33, 0, 48, "registers");
    assert_occupancy(32, 168, 0, 12, "registers");
    assert_occupancy(256, 32, 56 << 10, 32, "shared memory");
    assert_occupancy(256, 32, (56 << 10) + 1, 24, "shared memory");
    assert_occupancy(32, 16, 0, 32, "block size");
    assert_occupancy(768, 16, 0, 48, "block size");
}

TEST(the_longest_kernel_speaks_for_a_call) {
    struct launch launches[] = {{NULL, .duration_us = 100},
                                {NULL, {9, 8, 1}, {256, 1, 1}, 128, 0, 11},
                                {NULL, {500, 1, 1}, {256, 1, 1}, 16, 0, 3}};
    struct occupancy occupancy = occupancy_of(&(struct launches){launches, 3}, &hopper, 132);
    assert_true(occupancy.idle_sms == 60);
    assert_string_equal(occupancy.limit, "registers");
    assert_true(occupancy.possible == 0.25);
    occupancy = occupancy_of(&(struct launches){launches, 1}, &hopper, 132);
    assert_true(isnan(occupancy.possible) && isnan(occupancy.idle_sms));
}

/* Of a row that takes 50 us where the floor is 25, or if `other` is given its differences. */
static void assert_says(const char *counters, const char *other, const char *expected) {
    SCOPED(board) board = {0};
    struct row rows[] = {timed_row("a:one", 50), timed_row("a:other", 60)};
    rows[0].counters = values_of(counters);
    rows[1].counters = values_of(other ? other : "idle_sms=0");
    counter_values_set(&rows[0].counters, COUNTER_NEEDED_READ, 64 * MIB);
    counter_values_set(&rows[0].counters, COUNTER_NEEDED_WRITE, 16384);
    TEXT_COPY(rows[0].occupancy_limit, "registers");
    struct ranking *ranking = add_ranking(&board, SUMS, settings_default(), rows, COUNT_OF(rows));
    ranking->summary.floor_us = 25;
    board.conditions.items[0]->device.sm_count = 132;
    struct row **ranked = ranking->rows.items;
    SCOPED_PTR char *text = other ? findings_differences(ranking, ranked[0], ranked[1])
                                  : findings_text(ranking, ranked[0]);
    assert_string_equal(text, expected);
}

TEST(the_two_weightiest_findings_are_told) {
    assert_says("dram_read_bytes=127506842 idle_sms=100 possible_occupancy=0.25", NULL,
                "100 of 132 multiprocessors have no block. It reads 1.9 times the bytes it needs.");
    assert_says(
        "possible_occupancy=0.25 stall_wait=0.2 stall_barrier=0.6", NULL,
        "Occupancy is limited to 25% by registers. Warps wait for barriers 60% of the time.");
    assert_says("bank_conflict_share=0.3 spilled_bytes=67108864", NULL,
                "It spills 64.0 MiB to local memory. Bank conflicts take 30% of the cycles.");
    assert_says("sm_balance=0.55 idle_sms=0 l2_bytes=671252480", NULL,
                "It moves 10.0 times the problem's bytes through L2. "
                "The average multiprocessor works 55% as long as the busiest.");
    assert_says("dram_write_bytes=33554432", NULL, "It writes 32.0 MiB where 16.0 KiB would do.");
    assert_says("local_bytes=256", NULL, "Each thread keeps 256 B in local memory.");
}

TEST(what_does_not_matter_is_not_told) {
    assert_says("dram_read_bytes=68000000 dram_write_bytes=3000000 idle_sms=4 spilled_bytes=512",
                NULL, "");
    assert_says("tensor_use=0.9 possible_occupancy=0.125", NULL,
                "The tensor cores are busy 90% of the time.");
}

TEST(differences_come_largest_first) {
    assert_says(
        "dram_read_bytes=67108864 dram_write_bytes=100 idle_sms=0 occupancy=0.9 l2_hit_rate=0.1",
        "dram_read_bytes=134217728 dram_write_bytes=90000 idle_sms=100 occupancy=0.88",
        "idle SMs 0 against 100; DRAM read 64.0 MiB against 128 MiB");
    assert_says("stall_barrier=0.1", "stall_barrier=0.6", "waiting for barriers 10% against 60%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_adds_up_its_kernels),
        cmocka_unit_test(the_scarcest_resource_limits_occupancy),
        cmocka_unit_test(the_longest_kernel_speaks_for_a_call),
        cmocka_unit_test(the_two_weightiest_findings_are_told),
        cmocka_unit_test(what_does_not_matter_is_not_told),
        cmocka_unit_test(differences_come_largest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
