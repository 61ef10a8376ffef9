#include "support/support.hpp"

using namespace stampede;
using test::contains;

namespace {

test::Exit lab_step(const std::string& dsn, const std::string& file) {
    return test::psql(dsn, {"-f", test::source_path("sql/" + file + ".sql")});
}

} // namespace

TEST_CASE("the lab runs in psql, in order, and again") {
    const std::string dsn = test::new_database();
    for (int round = 0; round < 2; ++round) {
        const auto overflow = lab_step(dsn, "01-overflow");
        CHECK(overflow.status == 0);
        CHECK(contains(overflow.err, "integer out of range"));
        CHECK(contains(overflow.out, "SQLSTATE 22003 left the counter as it was:\n2147483647\n"));
        for (int again = 0; again < 2; ++again) {
            CHECK(contains(lab_step(dsn, "02-migrate").out, "\n2147483648\n"));
            CHECK(contains(lab_step(dsn, "03-shards").out, "\n16|320\n"));
            CHECK(contains(lab_step(dsn, "04-ledger").out, "\n1|1\n"));
        }
    }
}

TEST_CASE("the lab leaves alone tables of the same names that are not its own") {
    const std::string dsn = test::new_database();
    test::psql_value(dsn, "CREATE TABLE video_counters AS SELECT 1 AS video_id, 5 AS views;"
                          "CREATE TABLE counter_shards AS TABLE video_counters");
    for (const auto* file : {"01-overflow", "02-migrate", "03-shards", "04-ledger"}) {
        CHECK(lab_step(dsn, file).status != 0);
    }
    CHECK(test::psql_value(dsn, "TABLE video_counters UNION ALL TABLE counter_shards") == "1|5\n1|5");
}
