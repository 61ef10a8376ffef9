#include "events/fixtures.hpp"

#include <future>

namespace stampede::test {
namespace {

/// The tables of a widening in a new database, as a user has them.
struct Tables {
    explicit Tables(std::string chosen) : kind(std::move(chosen)) {
        REQUIRE(psql(dsn, {"-f", file("tables"), "-c", "EXECUTE fill(1, 3000)"}).status == 0);
    }

    [[nodiscard]] std::string file(const std::string& name) const {
        return source_path("sql/widen/" + kind + "-" + name + ".sql");
    }

    /// All that the catalog says of them, apart from the order of the columns.
    [[nodiscard]] std::string shape() const {
        return psql_value(dsn, R"(
            SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default)
            FROM information_schema.columns WHERE table_schema = 'public'
            UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
            UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
                      WHERE connamespace = 'public'::regnamespace AND contype <> 'n'
            UNION ALL SELECT concat_ws(' ', sequencename, data_type, max_value) FROM pg_sequences
            UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace ORDER BY 1)");
    }

    /// Runs `steps` under a checked load.
    void under_load(const std::function<void(Run&)>& steps) const {
        const bool key = kind == "key";
        const Statement<std::int64_t> write{SqlFile::read(file("tables")).section("write", {{"schema", "public"}})};
        Options options = during(dsn, steps);
        options.rate = 300;
        options.check = key ? "SELECT count(*) FROM comments" : "SELECT sum(views) FROM video_counters";
        const Report report =
            run([&](Tx& tx) { tx.send(write, 1 + static_cast<std::int64_t>(tx.random().below(2000))); }, options);
        INFO(shown(report));
        CHECK(exit_status(report) == 0);
        CHECK(report.errors.empty());
    }

    std::string kind;
    std::string dsn = new_database();
};

/// Starts the online file, and cancels it in the middle of its backfill.
void interrupt_online(const Tables& tables, Run& run) {
    const bool key = tables.kind == "key";
    Session watcher(tables.dsn);
    Session holder(tables.dsn);
    auto migration = std::async(std::launch::async, [&] {
        return error_of([&] { sql_event(0s, tables.file("online"), {{"batch", "1"}}).action(run); });
    });
    await_true(watcher, "SELECT count(*) > 0 FROM pg_trigger WHERE tgname = 'zz_shadow'");
    holder.execute(key ? "BEGIN; SELECT FROM comments WHERE id = 3000 FOR UPDATE"
                       : "BEGIN; SELECT FROM video_counters WHERE video_id = 3000 FOR UPDATE");
    await_true(watcher, key ? "SELECT id_new IS NOT NULL FROM videos WHERE id = 1"
                            : "SELECT views_new IS NOT NULL FROM video_counters WHERE video_id = 1");
    watcher.execute("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'stampede sql'");
    if (migration.get().find("canceling") == std::string::npos) throw Error("it was not interrupted");
}

} // namespace

TEST_CASE("stampede widen runs both ways, for a counter and for a key") {
    const TempFolder folder;
    const std::string dsn = new_database();
    const auto forgets_sequence =
        folder.write("m.sql", "BEGIN; LOCK comments, videos; ALTER TABLE videos ALTER id TYPE bigint; "
                              "ALTER TABLE comments ALTER video_id TYPE bigint; COMMIT");
    const auto loses_counts = folder.write("n.sql", "ALTER TABLE video_counters ALTER views TYPE bigint USING 1");
    for (const Arguments& more :
         {Arguments{"--sql", loses_counts}, Arguments{"--primary-key", "--sql", forgets_sequence}}) {
        Arguments arguments{"widen", "--rows", "5k", "--duration", "200ms", "--clients", "4", "--dsn", dsn};
        arguments.insert(arguments.end(), more.begin(), more.end());
        const auto runs = cli_runs(arguments, 3);
        INFO(runs.dump());
        CHECK(runs.at(0)["name"] == "blocking");
        CHECK(runs.at(1)["name"] == "online");
        for (const auto& ran : {runs[0], runs[1]}) {
            CHECK(ran["verdict"] == "pass");
            CHECK(ran["transactions"]["failed"] == 0);
            CHECK(ran["views"]["recorded"] == ran["transactions"]["committed"]);
        }
        CHECK(runs.at(2)["verdict"] == "fail");
    }
    CHECK(psql_value(dsn, "SELECT count(*) FROM pg_namespace WHERE nspname ~ '^stampede_'") == "0");
}

TEST_CASE("under load, the online way can be cancelled, resumed and reversed") {
    for (const std::string kind : {"counter", "key"}) {
        CAPTURE(kind);
        const Tables plain(kind);
        REQUIRE(psql(plain.dsn, {"-f", plain.file("blocking")}).status == 0);
        const Tables tables(kind);
        std::vector<std::string> shapes{tables.shape()};
        tables.under_load([&](Run& run) {
            const auto apply = [&](const std::string& name, const SqlVariables& variables = {}) {
                sql_event(0s, tables.file(name), variables).action(run);
                shapes.push_back(tables.shape());
            };
            interrupt_online(tables, run);
            apply("cancel");
            interrupt_online(tables, run);
            apply("online");
            apply("online");
            apply("online", {{"type", "integer"}});
        });
        REQUIRE(shapes.size() == 5);
        CHECK(shapes[1] == shapes[0]);
        CHECK(shapes[2] == plain.shape());
        CHECK(shapes[3] == shapes[2]);
        CHECK(shapes[4] == shapes[0]);
    }
}

TEST_CASE("behind a long transaction, the online way lets writers through and tries again") {
    const Tables tables("counter");
    tables.under_load([&](Run& run) {
        Session reader(tables.dsn);
        Session watcher(tables.dsn);
        reader.execute("BEGIN; SELECT FROM video_counters LIMIT 1");
        auto migration = std::async(std::launch::async, [&] { sql_event(0s, tables.file("online")).action(run); });
        await_true(watcher, "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
        await_rise(watcher, "SELECT sum(views) FROM video_counters", 50);
        reader.execute("COMMIT");
        migration.get();
    });
    CHECK(contains(tables.shape(), "views bigint NO 0"));
}

TEST_CASE("the online way refuses to drop an index unasked, or to narrow what does not fit") {
    const Tables tables("counter");
    psql_value(tables.dsn, "CREATE INDEX popular ON video_counters (views)");
    CHECK(contains(psql(tables.dsn, {"-f", tables.file("online")}).err, "still has index popular"));
    psql_value(tables.dsn, "DROP INDEX popular");
    REQUIRE(psql(tables.dsn, {"-f", tables.file("online")}).status == 0);

    psql_value(tables.dsn, "UPDATE video_counters SET views = 2147483648 WHERE video_id = 7");
    const std::string wide = tables.shape();
    CHECK(contains(psql(tables.dsn, {"-v", "type=integer", "-f", tables.file("online")}).err, "out of range"));
    CHECK(tables.shape() == wide);
}

} // namespace stampede::test
