#include "support/support.hpp"

#include <stampede/stampede.hpp>

using namespace stampede;
using namespace std::chrono_literals;
using test::contains;

namespace {

std::string recipe_path(const std::string& name) { return test::source_path("sql/strategies/" + name + ".sql"); }

/// Runs a recipe in psql, in a schema named after it, and then `commands`.
test::Exit use_recipe(const std::string& dsn, const std::string& name, const std::string& commands = {}) {
    return test::psql(dsn, {"-v", "schema=My " + name, "-f", recipe_path(name), "-f", "-"}, commands);
}

void adopt_videos(const std::string& dsn, const std::string& name, const std::string& finish) {
    const auto exit = test::psql(dsn, {"-v", "schema=My " + name, "-v", "table=videos", "-v", "key=id", "-v",
                                       "column=View Count", "-v", "finish=" + finish, "-f", recipe_path("adopt")});
    if (exit.status != 0) throw Error(exit.err);
}

// Each adds five views of video 7. Where the recipe promises it, the resends count for nothing.
const std::map<std::string, std::string> five_views{
    {"hot-row", "EXECUTE add_videos(ARRAY[7]); EXECUTE add_views(7, 2); EXECUTE add_batch(ARRAY[8, 7], ARRAY[0, 3]);"},
    {"sharded", "EXECUTE add_views(7, 3, 2); EXECUTE add_batch(ARRAY[8, 7], 4, ARRAY[0, 3]);"},
    {"ledger", "EXECUTE add_view(1, 2, 7, 0); EXECUTE add_view(1, 2, 7, 1);"
               "EXECUTE add_batch(1, 1, ARRAY[7, 7, 7], 0); EXECUTE add_batch(1, 1, ARRAY[7, 7, 7], 0);"
               "EXECUTE add_batch(2, 1, ARRAY[7, 7], 0);"},
    {"buffered", "EXECUTE flush_views(1, 1, ARRAY[7], ARRAY[2]); EXECUTE flush_views(1, 2, ARRAY[7], ARRAY[3]);"
                 "EXECUTE flush_views(1, 2, ARRAY[7], ARRAY[3]); EXECUTE flush_views(1, 1, ARRAY[7], ARRAY[2]);"},
    {"queued", "EXECUTE add_views(7, 2); EXECUTE fold_queue \\gset\nEXECUTE add_batch(ARRAY[7], ARRAY[3]);"}};

} // namespace

TEST_CASE("each recipe runs in psql, twice, and counts") {
    const std::string dsn = test::new_database();
    for (const auto& [name, writes] : five_views) {
        const auto first = use_recipe(dsn, name, "EXECUTE read_views(7);" + writes);
        CHECK_MESSAGE(first.out == "0\n", name, first.err);
        CHECK(use_recipe(dsn, name, "EXECUTE read_views(7);").out == "5\n");
    }
    CHECK(use_recipe(dsn, "racy", "EXECUTE set_views(7, 5); EXECUTE read_views(7);").out == "5\n");
}

TEST_CASE("the ledger's retry window is the age at which it is pruned") {
    const auto exit = use_recipe(test::new_database(), "ledger", R"(
        EXECUTE add_batch(1, 1, ARRAY[7, 7], 0);
        UPDATE :"schema".view_events SET recorded_at = now() - interval '2 days' WHERE sequence = 1;
        EXECUTE prune_events('1 day'); EXECUTE read_views(7);
        EXECUTE add_view(1, 2, 7, 0); EXECUTE read_views(7);
        EXECUTE add_view(1, 1, 7, 0); EXECUTE read_views(7);)");
    CHECK(exit.out == "2\n2\n3\n");
}

TEST_CASE("a flush that skips a number is refused") {
    const auto exit = use_recipe(test::new_database(), "buffered", "EXECUTE flush_views(1, 2, ARRAY[7], ARRAY[1]);");
    CHECK(contains(exit.err, "producer 1 sent flush 2, and its last stored flush is 0"));
}

TEST_CASE("a resend writes, so that its commit waits for a synchronous standby") {
    const std::string dsn = test::new_database();
    const auto resend_writes = [&](const std::string& name, const std::string& table, const std::string& send) {
        const std::string version = "SELECT xmin FROM :\"schema\"." + table;
        return use_recipe(dsn, name, send + version + " \\gset\n" + send + version + " WHERE xmin <> :'xmin';").out;
    };
    CHECK(!resend_writes("ledger", "counter_shards", "EXECUTE add_view(1, 1, 7, 0);").empty());
    CHECK(!resend_writes("ledger", "counter_shards", "EXECUTE add_batch(2, 1, ARRAY[7, 7], 0);").empty());
    CHECK(!resend_writes("buffered", "producers", "EXECUTE flush_views(1, 1, ARRAY[7], ARRAY[1]);").empty());
}

TEST_CASE("the fold misses no row that commits late") {
    const std::string dsn = test::new_database();
    const std::string fold = "EXECUTE fold_queue \\gset\nSELECT views FROM :\"schema\".video_counters;";
    REQUIRE(use_recipe(dsn, "queued").status == 0);
    Session late{dsn};
    late.execute(R"(BEGIN; INSERT INTO "My queued".view_queue VALUES (7, 100))");
    CHECK(use_recipe(dsn, "queued", "EXECUTE add_views(7, 1);" + fold).out == "1\n");
    late.execute("COMMIT");
    CHECK(use_recipe(dsn, "queued", fold).out == "101\n");
}

TEST_CASE("a counter column moves into each strategy under load, and no view is lost") {
    const std::string dsn = test::new_database();
    Session{dsn}.execute(R"(CREATE TABLE videos (id integer PRIMARY KEY, "View Count" integer);
                            INSERT INTO videos SELECT id, nullif(id, 3) FROM generate_series(1, 1200) AS id)");
    const Statement<std::int64_t> old_write{R"(UPDATE videos SET "View Count" = "View Count" + 1 WHERE id = $1)"};
    const Zipf video{1200, 0.5};
    const auto move_all = [&](Run&) {
        for (const auto& [name, writes] : five_views) {
            if (use_recipe(dsn, name).status != 0) throw Error(name + " did not run");
            adopt_videos(dsn, name, "off");
        }
        adopt_videos(dsn, "sharded", "off");
    };
    const Report report = run([&](Tx& tx) { tx.send(old_write, video(tx.random())); },
                              {.dsn = dsn, .clients = 4, .duration = 50ms, .at = {{10ms, "adopt", move_all}}});
    CHECK_MESSAGE(exit_status(report) == 0, report);
    CHECK(report.transactions.failed == 0);

    for (const auto& [name, writes] : five_views) {
        CAPTURE(name);
        const std::string drift = R"(SELECT string_agg(concat(id, ':', views - coalesce("View Count", 0)), ',')
            FROM videos FULL JOIN "My )" +
                                  name + R"(".view_counts ON id = video_id
            WHERE views IS DISTINCT FROM coalesce("View Count", 0))";
        CHECK(test::psql_value(dsn, drift).empty());
        CHECK(use_recipe(dsn, name, writes).status == 0);
        CHECK(test::psql_value(dsn, drift) == "7:5");
        adopt_videos(dsn, name, "on");
    }
    CHECK(test::psql_value(dsn, "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'videos'::regclass") == "0");
}

TEST_CASE("adopting refuses a key that is not unique and a second column, and leaves the old writers working") {
    const std::string dsn = test::new_database();
    Session session{dsn};
    session.execute("CREATE TABLE posts (id int UNIQUE, author int, views int, likes int);"
                    "INSERT INTO posts VALUES (1, 1, 10, 3), (2, 1, 20, 4)");
    const auto adopt = [&](const std::string& key, const std::string& column) {
        return test::psql(dsn, {"-v", "table=posts", "-v", "key=" + key, "-v", "column=" + column, "-f",
                                recipe_path("hot-row"), "-f", recipe_path("adopt")});
    };
    CHECK(contains(adopt("author", "views").err, "posts.author has no unique index"));
    CHECK(adopt("id", "views").status == 0);
    CHECK(contains(adopt("id", "likes").err, "already adopted public.posts.views by id"));
    session.execute("UPDATE posts SET views = views + 1; INSERT INTO posts VALUES (NULL, 1, 5, 5)");
    CHECK(session.value<std::int64_t>("SELECT sum(views)::bigint FROM counters.view_counts") == 32);
}
