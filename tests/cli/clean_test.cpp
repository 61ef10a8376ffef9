#include "support/support.hpp"

#include <stampede/leftovers.hpp>

using namespace stampede;
using test::contains;

namespace {

void add_marked_schema(Session& session, const std::string& name) {
    session.execute("CREATE SCHEMA " + name + "; COMMENT ON SCHEMA " + name + " IS 'stampede run'; CREATE TABLE " +
                    name + ".counts (id serial PRIMARY KEY, note text) PARTITION BY RANGE (id); CREATE FUNCTION " +
                    name + ".touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'");
}

std::string stampede_schemas(Session& session) {
    return session.value<std::string>(
        "SELECT coalesce(string_agg(nspname, ' ' ORDER BY nspname), '') FROM pg_namespace WHERE nspname ~ 'stampede'");
}

} // namespace

TEST_CASE("clean drops only marked schemas that no run holds, and only when told") {
    const auto dsn = test::new_database();
    Session session(dsn);
    for (const char* name : {"stampede_old", "stampede_live", "stampede_loading"}) add_marked_schema(session, name);
    session.execute("CREATE SCHEMA stampede_mine");
    const Session live(dsn, {.application_name = "stampede_live"});
    const Session loading(dsn, {.application_name = "stampede_loading load"});

    const auto unconfirmed = test::cli({"clean", "--dsn", dsn});
    CHECK(unconfirmed.status == 1);
    CHECK(contains(unconfirmed.out, "stampede_old"));
    CHECK(contains(unconfirmed.err, "--yes"));
    CHECK(stampede_schemas(session) == "stampede_live stampede_loading stampede_mine stampede_old");

    const auto confirmed = test::cli({"clean", "--dsn", dsn, "--yes", "--json", "-"});
    CHECK(confirmed.status == 0);
    CHECK(confirmed.out == "{\"format\": 1, \"dropped\": [\"stampede_old\"], \"left\": []}\n");
    CHECK(stampede_schemas(session) == "stampede_live stampede_loading stampede_mine");
    CHECK_THROWS_AS(drop_leftover(session, "stampede_mine"), Error);
}

TEST_CASE("clean never takes a user's object with a schema") {
    const auto dsn = test::new_database();
    Session session(dsn);
    add_marked_schema(session, "stampede_used");
    for (const char* use :
         {"CREATE VIEW mine AS TABLE stampede_used.counts",
          "CREATE TABLE mine (id int REFERENCES stampede_used.counts)",
          "CREATE TABLE mine PARTITION OF stampede_used.counts DEFAULT", "CREATE TABLE mine (c stampede_used.counts[])",
          "CREATE TABLE mine (id int DEFAULT nextval('stampede_used.counts_id_seq'))",
          "CREATE TABLE mine (); CREATE TRIGGER t AFTER INSERT ON mine EXECUTE FUNCTION stampede_used.touch()"}) {
        CAPTURE(use);
        session.execute(use);
        const auto exit = test::cli({"clean", "--dsn", dsn, "--yes"});
        CHECK(exit.status == 2);
        CHECK(contains(exit.out, "mine"));
        REQUIRE(stampede_schemas(session) == "stampede_used");
        session.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    }
    CHECK(test::cli({"clean", "--dsn", dsn, "--yes"}).status == 0);
    CHECK(stampede_schemas(session).empty());
}

TEST_CASE("clean drops what each strategy keeps") {
    const auto dsn = test::new_database();
    Session session(dsn);
    REQUIRE(test::cli({"run", "hot-row", "sharded", "ledger", "buffered", "queued", "racy", "--clients", "1",
                       "--events", "2", "--keep", "--dsn", dsn})
                .status == 0);
    CHECK(test::eventually([&] { return find_leftovers(session).size() == 6; }));
    CHECK(test::cli({"clean", "--dsn", dsn, "--yes"}).status == 0);
    CHECK(stampede_schemas(session).empty());
}
