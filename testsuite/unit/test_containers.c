/* test_containers.c - tables, minima and variants, each against the plain way of doing the same. */
#include "common/base/hashset.h"
#include "common/base/minima.h"
#include "common/base/variant.h"
#include "ctld/server/receipts.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

START_TEST(a_table_has_what_was_added_and_not_removed)
{
    bool is_in[300] = { 0 };
    struct hashset table = { 0 };
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint32_t i = draw(&seed, COUNT_OF(is_in));
        /* Many collide, and some at the very end, from where they wrap around. */
        uint32_t hash = i % 10 ? hashset_hash(&(uint32_t){ i / 3 }, sizeof i, 0) : UINT32_MAX;
        if (hashset_find(&table, hash, is_same, &is_in[i]) != (is_in[i] ? &is_in[i] : NULL))
            ck_abort_msg("item %u is wrong in round %d", i, round);
        if ((is_in[i] = !is_in[i]))
            hashset_add(&table, hash, &is_in[i]);
        else
            hashset_remove(&table, hash, &is_in[i]);
    }
    hashset_clear(&table);
}
END_TEST

static const size_t row_lengths[] = { 0, 1, 2, 7, 64, 100 };

START_TEST(minima_find_the_next_number_that_is_small_enough)
{
    static const int64_t numbers[] = { INT64_MIN, -1, 0, 5, 9, INT64_MAX, INT64_MAX, INT64_MAX };
    const size_t count = row_lengths[_i];
    struct minima minima = minima_create(count, &world.arena);
    int64_t plain[100];
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        plain[i] = INT64_MAX;
    for (int round = 0; round < 5000; round++) {
        size_t place = draw(&seed, (uint32_t)count + 1), from = draw(&seed, (uint32_t)count + 2), next = from;
        int64_t bound = numbers[draw(&seed, COUNT_OF(numbers))];
        if (place < count)
            minima_set(&minima, place, plain[place] = numbers[draw(&seed, COUNT_OF(numbers))]);
        while (next < count && (plain[next] > bound || plain[next] == INT64_MAX))
            next++;
        if (minima_next(&minima, from, bound) != (next < count ? next : SIZE_MAX))
            ck_abort_msg("round %d is wrong", round);
    }
}
END_TEST

START_TEST(a_variant_reads_as_it_was_made_and_outlives_its_model)
{
    const char *wide = arena_take(&world.arena, xasprintf("%200000d", 1));
    const char *const texts[] = {
        "job.sh 1 out",
        "job.sh 1 out",
        "job.sh 22 out",
        "job.sh 1",
        "job.sh 1 out out",
        "",
        "",
        "aaaa",
        "aaaaaa",
        "aaa",
        wide,
        wide,
        wide + 1,
        wide + 100000,
    };
    struct variant *model = NULL, *copies[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct variant *first = variant_create((const uint8_t *)texts[i], strlen(texts[i]), &model);
        copies[i] = variant_copy(first);
        variant_release(first);
    }
    variant_release(model);
    ck_assert_ptr_eq(copies[0], copies[1]);
    for (size_t i = 0, length; i < COUNT_OF(texts); i++) {
        const uint8_t *bytes = variant_read(copies[i], &length, &world.arena);
        ck_assert_msg(length == strlen(texts[i]) && memcmp(bytes, texts[i], length) == 0, "text %zu differs", i);
        variant_release(copies[i]);
    }
}
END_TEST

START_TEST(a_receipt_is_found_by_its_user_and_token_until_it_expires)
{
    struct receipts *receipts = receipts_create();
    for (uint8_t i = 0; i < 20; i++)
        receipts_add(receipts, &(struct receipt){ { USER, { i } }, 25 * SECOND * i, { i % 2, &i } });
    ck_assert_ptr_null(receipts_find(receipts, &(struct receipt_key){ USER + 1, { 1 } }, 0).data);
    for (uint8_t i = 0; i < 20; i++) {
        const struct receipt_key key = { USER, { i } };
        ProtobufCBinaryData reply = receipts_find(receipts, &key, 25 * SECOND * i - 1);
        ck_assert(reply.data && reply.len == i % 2 && (!reply.len || *reply.data == i));
        ck_assert_ptr_null(receipts_find(receipts, &key, 25 * SECOND * i).data);
    }
    receipts_destroy(receipts);
}
END_TEST

void container_cases(TCase *cases)
{
    tcase_add_test(cases, a_table_has_what_was_added_and_not_removed);
    add_table_test(cases, minima_find_the_next_number_that_is_small_enough, row_lengths);
    tcase_add_test(cases, a_variant_reads_as_it_was_made_and_outlives_its_model);
    tcase_add_test(cases, a_receipt_is_found_by_its_user_and_token_until_it_expires);
}
