/* test_vacancies.c - the index of free nodes never hides room, whatever happens, and plans use it in stages. */
#include "ctld/model/node.h"
#include "ctld/model/plan.h"
#include "ctld/model/shape.h"
#include "ctld/model/vacancies.h"
#include "ctld/sched/timeline.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define FORMAT(...) arena_take(&world.arena, xasprintf(__VA_ARGS__))

/* Returns how many nodes were passed over. */
static size_t check_way(const struct demand *way, int64_t minutes)
{
    int64_t from_ms = world.now.wall_ms + minutes * MINUTE;
    struct window window = { from_ms, from_ms + 1, .is_now = !minutes, .round = UINT64_MAX };
    size_t hidden = 0;
    for (size_t i = 0; i < way->partition->node_count; i++) {
        const struct node *each = way->partition->nodes[i];
        if (vacancies_next(world.cluster, way, i, minutes ? from_ms : VACANT_NOW) == i)
            continue;
        if (each->in_service && timeline_fit(way, each, &window).tasks)
            ck_abort_msg("%s has room in %d minutes", each->name, (int)minutes);
        hidden++;
    }
    return hidden;
}

static void disturb(uint64_t *seed, uint32_t last_job)
{
    uint32_t id = last_job - draw(seed, last_job < 20 ? last_job : 20), choice = draw(seed, 9);
    const char *name = FORMAT("n%u", 1 + draw(seed, 6));
    bool is_running = job(id)->state == JOB_STATE__RUNNING || job(id)->state == JOB_STATE__COMPLETING;
    if (choice < 2 && is_running)
        finish(id);
    else if (choice == 2)
        update(id, FORMAT("root t=%u", 1 + draw(seed, 60)));
    else if (choice == 3)
        control(draw(seed, 2) ? JOB_ACTION__SUSPEND : JOB_ACTION__CONTINUE, FORMAT("%u", id), "root");
    else if (choice == 4)
        control(JOB_ACTION__CANCEL, FORMAT("%u", id), "root");
    else if (choice == 5)
        update_node(name, draw(seed, 4) ? NODE_ACTION__RESUME : NODE_ACTION__DRAIN);
    else if (choice == 6)
        pass_time(MINUTE);
}

START_TEST(no_node_that_has_room_is_passed_over)
{
    uint64_t seed = 1;
    size_t hidden = 0;
    start("DefMemPerCPU=10\nMinJobAge=0\nNodeName=n[1-3] CPUs=8 RealMemory=900 Weight=2\n"
          "NodeName=n[4-6] CPUs=16 RealMemory=900\nPartitionName=main Nodes=ALL Default=YES\n"
          "PartitionName=some Nodes=n[3-4]\n");
    for (uint32_t i = 1; i <= 6; i++)
        enlist(FORMAT("n%u", i), i <= 3 ? 8 : 16, 900);
    for (int round = 0; round < 150; round++) {
        uint32_t id = submit(FORMAT("c=%u t=%u p=%s%s", 1 + draw(&seed, 8), 1 + draw(&seed, 60),
                                    draw(&seed, 3) ? "main" : "some", draw(&seed, 9) ? "" : " exclusive=1"));
        for (int i = 0; i < 3; i++)
            disturb(&seed, id);
        for (const struct shape *shape = world.cluster->shapes; shape; shape = shape->hh.next)
            hidden += check_way(shape->ways, 0) + check_way(shape->ways, 1 + draw(&seed, 60));
    }
    ck_assert_uint_gt(hidden, 1000);
}
END_TEST

START_TEST(tasks_that_share_their_cpus_need_room_for_only_one)
{
    start("DefMemPerCPU=10\nNodeName=n1 CPUs=4 RealMemory=900\nPartitionName=main Nodes=ALL Default=YES\n");
    enlist("n1", 4, 900);
    ck_assert_str_eq(state_of(submit("overcommits N=1 n=8")), "RUNNING None");
    ck_assert_str_eq(state_of(submit("overcommits tasks_per_node=8 c=3")), "RUNNING None");
    ck_assert_str_eq(state_of(submit("overcommits N=1 n=8")), "PENDING Resources");
    finish(1);
    ck_assert_str_eq(state_of(3), "RUNNING None");
}
END_TEST

START_TEST(a_plan_looks_further_when_the_first_nodes_to_be_free_are_taken)
{
    enum { NODES = 200, FIRST = 150 };
    start("DefMemPerCPU=10\nNodeName=n[1-200] CPUs=1 RealMemory=100\nPartitionName=main Nodes=ALL Default=YES\n");
    for (uint32_t i = 1; i <= NODES; i++) {
        enlist(FORMAT("n%u", i), 1, 100);
        submit(FORMAT("t=%u", i <= FIRST ? 10 : 20 * i));
    }
    const uint32_t ids[] = { submit("N=150 t=9000"), submit("t=30"), submit("N=2 t=30"), submit("t=40") };
    const int64_t minutes[] = { 10, INT64_C(20) * (FIRST + 1), INT64_C(20) * (FIRST + 1) + 30 };
    for (size_t i = 0; i < COUNT_OF(minutes); i++)
        ck_assert_int_eq((job(ids[i])->shape->plans[0]->start_ms - world.now.wall_ms) / MINUTE, minutes[i]);
}
END_TEST

void vacancy_cases(TCase *cases)
{
    tcase_add_test(cases, no_node_that_has_room_is_passed_over);
    tcase_add_test(cases, tasks_that_share_their_cpus_need_room_for_only_one);
    tcase_add_test(cases, a_plan_looks_further_when_the_first_nodes_to_be_free_are_taken);
}
