#include "fixture.hpp"

#include <sstream>

using namespace stampede;
using namespace stampede::test;

namespace {

const std::string& shop() {
    static const std::string dsn = [] {
        std::string made = count_database();
        Session session(made);
        session.execute(R"(
            CREATE SCHEMA "My Shop";
            CREATE TABLE "My Shop"."Order ""Lines'; x" (id int PRIMARY KEY, "Buyer Id" int);
            INSERT INTO "My Shop"."Order ""Lines'; x" SELECT n, nullif(n % 8, 0) FROM generate_series(1, 1000) n;
            CREATE INDEX ON "My Shop"."Order ""Lines'; x" ("Buyer Id");
            CREATE TABLE "Orders" AS SELECT generate_series(1, 5) AS id;
            CREATE TABLE "Twin" AS SELECT 1 AS id;
            CREATE TABLE twin AS SELECT generate_series(1, 2) AS id;
            CREATE TABLE parted (id int) PARTITION BY RANGE (id);
            CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (100);
            CREATE TABLE rest PARTITION OF parted FOR VALUES FROM (100) TO (MAXVALUE) PARTITION BY HASH (id);
            CREATE TABLE rest0 PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
            CREATE TABLE unused PARTITION OF parted DEFAULT;
            INSERT INTO parted SELECT generate_series(1, 2000);
            CREATE TABLE empty (id int PRIMARY KEY);
            CREATE TABLE unanalysed WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 777) AS id;
            CREATE TABLE vacuumed WITH (autovacuum_enabled = off) AS TABLE unanalysed;
            CREATE TABLE wide (id int, filler char(500)) WITH (fillfactor = 10, autovacuum_enabled = off);
            INSERT INTO wide SELECT generate_series(1, 4000), '';
            CREATE VIEW evens AS SELECT id FROM parted WHERE id % 2 = 0;
            CREATE SEQUENCE tickets;
            ANALYZE "My Shop"."Order ""Lines'; x", low, rest0)");
        return made;
    }();
    return dsn;
}

std::int64_t rows_of(const std::string& table) {
    return count_named(count_table({shop(), table, "", "", {"sequential"}}), "sequential").value.value();
}

std::string refusal_of(const TableCountOptions& options) {
    return error_of([&] { count_table(options); });
}

void expect_all_answer(const Results& results, std::int64_t value, const std::vector<std::string>& names) {
    CHECK(exit_status(results) == 0);
    for (const std::string& name : names) {
        INFO(name, ": ", count_named(results, name).skipped, run_named(results, name).cut_short);
        CHECK(count_named(results, name).value == value);
        CHECK(count_named(results, name).truth == value);
    }
}

} // namespace

TEST_CASE("a table with an awkward name is counted, and nothing is made") {
    const std::string before = inventory(shop());
    const std::string table = R"("My Shop"."Order ""Lines'; x")";
    const Results all = count_table({.dsn = shop(), .table = table, .distinct = "Buyer Id"});
    expect_all_answer(all, 1000,
                      {"sequential", "parallel", "index-only", "reltuples", "filter", "explain", "tablesample"});
    expect_all_answer(all, 7, {"count-distinct", "loose-scan"});
    CHECK(contains(count_named(all, "hll-scan").skipped, "CREATE EXTENSION hll"));

    const Results some = count_table({shop(), table, R"("Buyer Id" = 1 OR "Buyer Id" = 2 -- two)", R"("Buyer Id")"});
    expect_all_answer(some, 250, {"sequential", "parallel", "filter", "tablesample"});
    expect_all_answer(some, 2, {"count-distinct", "loose-scan"});
    CHECK(contains(count_named(some, "reltuples").skipped, "cannot apply --where"));
    CHECK(inventory(shop()) == before);
}

TEST_CASE("a name is read as SQL or as the catalogue spells it, and refused if those differ") {
    CHECK(rows_of("Orders") == 5);
    CHECK(rows_of("public.Orders") == 5);
    CHECK(rows_of("PARTED") == 2000);
    CHECK(rows_of(R"(My Shop.Order "Lines'; x)") == 1000);
    CHECK(rows_of("\"Twin\"") == 1);
    CHECK(rows_of("twin") == 2);
    CHECK(contains(refusal_of({shop(), "Twin"}), "could be"));
    CHECK(contains(refusal_of({shop(), "orders"}), "did you mean public.\"Orders\"?"));
    CHECK(contains(refusal_of({shop(), "a.b.c.d"}), "there is no table a.b.c.d"));
    CHECK(contains(refusal_of({shop(), "empty; DROP TABLE empty"}), "there is no table"));
    CHECK(contains(refusal_of({shop(), "tickets"}), "is not a table"));
    CHECK(contains(refusal_of({shop(), "empty", "", "nope"}), "has no column nope"));
}

TEST_CASE("partitioned, empty and never-analysed tables, and views") {
    expect_all_answer(count_table({shop(), "parted"}), 2000, {"sequential", "parallel", "reltuples", "tablesample"});

    const Results empty = count_table({shop(), "empty", "", "id"});
    expect_all_answer(empty, 0,
                      {"sequential", "index-only", "reltuples", "tablesample", "count-distinct", "loose-scan"});
    CHECK(contains(count_named(empty, "explain").skipped, "empty"));

    const Results fresh = count_table({shop(), "unanalysed", "", "id"});
    expect_all_answer(fresh, 777, {"sequential", "tablesample", "count-distinct"});
    CHECK(contains(count_named(fresh, "reltuples").skipped, "run ANALYZE public.unanalysed"));
    CHECK(contains(count_named(fresh, "explain").skipped, "run ANALYZE"));
    CHECK(contains(count_named(fresh, "index-only").skipped, "Index Only Scan"));
    CHECK(contains(count_named(fresh, "loose-scan").skipped, "B-tree index"));

    const auto estimate = [](const std::string& table, const std::string& where) {
        return count_named(count_table({shop(), table, where, "", {"explain"}}), "explain");
    };
    Session(shop()).execute("VACUUM vacuumed");
    CHECK(estimate("vacuumed", "").value == 777);
    CHECK(contains(estimate("vacuumed", "id > 5").skipped, "run ANALYZE public.vacuumed"));
    CHECK(estimate("parted", "id > 5").value > 1900);

    const Results view = count_table({shop(), "evens"});
    expect_all_answer(view, 1000, {"sequential", "filter"});
    CHECK(contains(count_named(view, "tablesample").skipped, "is a view"));
}

TEST_CASE("rows that change within a snapshot leave a count unchecked, and a wrong count still fails") {
    Session(shop()).execute("CREATE VIEW lottery AS SELECT id FROM parted WHERE random() < 0.5");
    const std::vector<std::pair<std::string, std::string>> questions{
        {"parted", "random() < 0.5"},
        {"twin", "random() < 0.5"},
        {"lottery", ""},
        // With a bare `id`, parallel workers may prune other partitions than their leader, and the server then fails.
        {"parted", "id + 0 < abs(hashtext(statement_timestamp()::text) % 2000)"}};
    for (const auto& [table, where] : questions) {
        const Results results = count_table({shop(), table, where, "id"});
        CHECK_MESSAGE(exit_status(results) == 0, results);
        std::ostringstream text;
        text << results;
        if (table != "twin") CHECK(contains(text.str(), "no true count"));
    }

    const TempFolder folder;
    const CountMethod wrong =
        CountMethod::read(folder.write("wrong.sql", "-- name: about\n-- kind: exact\n-- read-only: yes\n"
                                                    "-- name: read\nSELECT count(*) + 1 FROM :table WHERE (:where);"));
    CHECK(exit_status(count_table({shop(), "parted", "id > 5 AND now() IS NOT NULL", "", {wrong}})) == 3);
}

TEST_CASE("a sample's interval is as wide as its draws scatter") {
    // A quarter of 4,000 one-row pages: the standard error is sqrt(4000 * 3) = 110 rows.
    const Count count = count_named(count_table({shop(), "wide", "", "", {"tablesample"}}), "tablesample");
    CHECK(count.margin.value() == doctest::Approx(1.96 * 110 / 4000).scale(0).epsilon(0.1));
    CHECK(count.error.value() < 3 * count.margin.value());
    CHECK(count.buffers < 1500);
}

TEST_CASE("a condition can neither write nor get out of its statement") {
    for (const char* where :
         {"true); COMMIT; DROP TABLE twin; SELECT (1", "true) UNION (SELECT 1", "'open", "true /*"}) {
        CHECK(contains(refusal_of({shop(), "twin", where}), "not one condition"));
    }
    CHECK(contains(refusal_of({shop(), "twin", "nope > 1"}), "\"nope\" does not exist"));
    CHECK(
        contains(refusal_of({shop(), "twin", "nextval('tickets') > 0", "", {"sequential"}}), "read-only transaction"));
    CHECK(contains(refusal_of({shop(), "twin", "", "", {"row-trigger"}}), "is not read-only"));
    CHECK(psql_value(shop(), "SELECT is_called FROM tickets") == "f");
}

TEST_CASE("a method that outlasts the time-out is skipped, and an estimate still answers") {
    const Exit exit = cli({"count", "sequential", "explain", "--dsn", shop(), "--table", "low", "--timeout", "700ms",
                           "--where", "pg_sleep(60) IS NULL"});
    CHECK(exit.status == 0);
    CHECK(contains(exit.out, "sequential: it took over 700ms; raise --timeout"));
    CHECK(contains(exit.out, "the error is unknown"));
}
