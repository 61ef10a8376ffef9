#include "support/support.hpp"

#include <stampede/stampede.hpp>

#include <algorithm>
#include <cmath>

using namespace stampede;
using namespace std::chrono_literals;
using test::contains;

namespace {

const std::array sound_strategies{"hot-row", "sharded", "ledger", "buffered", "queued"};

std::string kept_value(const Report& report, const std::string& columns, const std::string& table) {
    return Session{test::server().dsn()}.value<std::string>("SELECT (" + columns + ")::text FROM " + report.schema +
                                                            "." + table);
}

/// A strategy whose tables are changed behind its back, after the load.
template <class Strategy>
Report run_tampered(const std::string& change) {
    struct Tampered : Strategy {
        Tampered(std::string sql) : Strategy({.keys = 2, .events = 40}), tampering(std::move(sql)) {}
        void finish(Run& run) override {
            run.session().execute("SET LOCAL search_path = " + run.schema() + ";" + tampering);
        }
        std::string tampering;
    };
    return run(Tampered{change}, {.dsn = test::server().dsn(), .clients = 1, .seed = 1});
}

} // namespace

TEST_CASE("each sound strategy stores exactly the events asked for") {
    for (const std::string name : sound_strategies) {
        for (const std::int64_t batch : {1, 64}) {
            CAPTURE(name);
            CAPTURE(batch);
            const std::int64_t events = batch == 1 ? 300 : 5000;
            const auto counter =
                make_strategy(name, {.keys = 40, .zipf = 0.99, .batch = batch, .shards = 2, .events = events});
            const Report report =
                run(*counter, {.dsn = test::server().dsn(), .clients = 6, .threads = 2, .depth = 4, .keep = true});
            CHECK(report.name == name);
            CHECK_MESSAGE(exit_status(report) == 0, report);
            CHECK(report.verdict == Verdict::pass);
            CHECK(report.errors.empty());
            CHECK(report.views->acknowledged == events);
            CHECK(report.views->recorded == events);
            CHECK(kept_value(report, "sum(views)", "view_counts") == std::to_string(events));
            if (name == "ledger") CHECK(kept_value(report, "count(*)", "view_events") == std::to_string(events));
            if (name == "queued") CHECK(kept_value(report, "count(*)", "view_queue") == "0");
        }
    }
}

TEST_CASE("hot-row's table has its key and a row for each of many videos") {
    const Report report =
        run(HotRow{{.keys = 100'001}}, {.dsn = test::server().dsn(), .clients = 2, .transactions = 20, .keep = true});
    CHECK_MESSAGE(report.verdict == Verdict::pass, report);
    CHECK(kept_value(report, "count(*), min(video_id), max(video_id)", "video_counters") == "(100001,1,100001)");
    CHECK(contains(test::error_of([&] {
                       Session{test::server().dsn()}.execute("INSERT INTO " + report.schema +
                                                             ".video_counters VALUES (1)");
                   }),
                   "duplicate key"));
}

TEST_CASE("a seed replays each key's total, and an object can be run again") {
    Sharded counter{{.keys = 20, .batch = 7, .events = 500}};
    const auto totals = [&](std::uint64_t seed) {
        const Report report = run(counter, {.dsn = test::server().dsn(), .clients = 4, .seed = seed, .keep = true});
        CHECK(report.verdict == Verdict::pass);
        return kept_value(report, "array_agg(views ORDER BY video_id)", "view_counts");
    };
    const std::string first = totals(1);
    CHECK(totals(1) == first);
    CHECK(totals(2) != first);
}

TEST_CASE("a connection keeps to its own shard, unless shards are drawn") {
    const Options load{.dsn = test::server().dsn(), .clients = 4, .transactions = 50, .keep = true};
    const Report owned = run(Sharded{}, load);
    CHECK(kept_value(owned, "array_agg(views)", "counter_shards") == "{50,50,50,50}");
    CHECK(owned.parameters.at("shards") == "4");

    const Report drawn = run(Sharded{{.shards = 8, .shard_by = ShardBy::random}}, load);
    CHECK(kept_value(drawn, "count(*), max(shard_id), sum(views)", "counter_shards") == "(8,7,200)");
    CHECK(drawn.parameters.at("shard_by") == "random");
}

TEST_CASE("racy is caught, and is right only when alone") {
    Options load{.dsn = test::server().dsn(), .clients = 8, .transactions = 5, .hold = 5ms};
    const Report crowd = run(Racy{}, load);
    CHECK(crowd.verdict == Verdict::fail);
    CHECK(crowd.views->acknowledged == 40);
    CHECK(*crowd.views->recorded < 40);

    load.clients = 1;
    load.depth = 4;
    CHECK(run(Racy{{.keys = 3, .batch = 4}}, load).verdict == Verdict::pass);
}

TEST_CASE("duplicates count once in ledger and buffered, and are caught elsewhere") {
    const Options load{.dsn = test::server().dsn(), .clients = 8, .depth = 2, .duplicates = 5, .keep = true};
    for (const std::string name : sound_strategies) {
        CAPTURE(name);
        const Report report = run(*make_strategy(name, {.keys = 9, .batch = 20, .events = 401}), load);
        const bool once = name == "ledger" || name == "buffered";
        CHECK(report.errors.empty());
        CHECK(report.views->acknowledged == 401);
        CHECK(report.transactions.empty_writes == 0);
        CHECK(report.views->recorded == (once ? 401 : 5 * 401));
        CHECK(report.verdict == (once ? Verdict::pass : Verdict::fail));
    }
}

TEST_CASE("the check fails on tables that were tampered with") {
    const Report moved = run_tampered<HotRow>("UPDATE video_counters SET views = views + 2 * video_id - 3");
    CHECK(moved.views->recorded == 40);
    CHECK(moved.verdict == Verdict::fail);

    const Report zeroed = run_tampered<HotRow>("UPDATE video_counters SET views = 0 WHERE video_id = 2");
    CHECK(zeroed.verdict == Verdict::fail);
    CHECK(contains(zeroed.verdict_detail, "key 2 has 0 stored"));

    const Report renumbered = run_tampered<IdempotentLedger>("UPDATE view_events SET sequence = 41 WHERE sequence = 7");
    CHECK(renumbered.verdict == Verdict::fail);
    CHECK(contains(renumbered.verdict_detail, "1 acknowledged events are missing, 1 are stored"));

    const Report hidden = run_tampered<IdempotentLedger>("ALTER TABLE view_events DROP CONSTRAINT view_events_pkey;"
                                                         "UPDATE view_events SET sequence = 6 WHERE sequence = 7");
    CHECK(hidden.verdict == Verdict::fail);
    CHECK(contains(hidden.verdict_detail, "1 acknowledged events are missing, 0 are stored that never committed, "
                                          "and 1 are stored again"));
}

TEST_CASE("readers run beside each strategy, and their values are checked") {
    for (const std::string name : sound_strategies) {
        CAPTURE(name);
        const auto counter = make_strategy(name, {.keys = 3, .readers = 2, .flush_size = 100});
        const Report report = run(*counter, {.dsn = test::server().dsn(), .clients = 4, .depth = 2, .duration = 250ms});
        CHECK_MESSAGE(report.verdict == Verdict::pass, report);
        const auto readers = std::ranges::find(report.groups, "readers", &Figures::name);
        REQUIRE(readers != report.groups.end());
        CHECK(readers->transactions.committed > 0);
        CHECK(contains(report.verdict_detail, "reads were within their bounds"));
        if (name == "queued") CHECK(std::ranges::count(report.metrics, "longest queue lag", &Metric::name) == 1);
    }
}

TEST_CASE("a user's own strategy, whose reads are stale, is caught by the readers") {
    struct Stale : Counter {
        Stale()
            : Counter("stale",
                      SqlFile{R"(-- name: schema
                                 CREATE TABLE :"schema".log (video_id bigint);
                                 -- name: totals
                                 CREATE VIEW :"schema".view_counts AS
                                 SELECT video_id, count(*) AS views FROM :"schema".log GROUP BY 1;
                                 -- name: write
                                 INSERT INTO :"schema".log VALUES ($1);
                                 -- name: read
                                 SELECT count(*) / 2 FROM :"schema".log WHERE video_id = $1;)",
                              "stale.sql"},
                      {.readers = 1}) {}
        Task write(Tx& tx, const Batch& batch) override {
            tx.send(Statement<std::int64_t>{sql("write")}, batch.keys[0]);
            return {};
        }
    };
    const Report report = run(Stale{}, {.dsn = test::server().dsn(), .clients = 1, .transactions = 200});
    CHECK(report.views->recorded == 200);
    CHECK(report.verdict == Verdict::fail);
    CHECK(contains(report.verdict_detail, "reads were wrong"));
}

TEST_CASE("on a ring, each key is stored on its owner alone") {
    const Servers ring{test::new_database(), test::new_database(), test::new_database()};
    const HashRing owners{{{"pgshard1"}, {"pgshard2"}, {"pgshard3"}}};
    for (const std::string name : sound_strategies) {
        CAPTURE(name);
        const auto counter = make_strategy(name, {.keys = 30, .batch = 50, .events = 2000, .readers = 1});
        const Report report = run(*counter, {.dsn = ring, .clients = 2, .depth = 2, .keep = true});
        CHECK_MESSAGE(report.verdict == Verdict::pass, report);
        CHECK(report.views->recorded == 2000);
        for (std::size_t server = 0; server < ring.size(); ++server) {
            const Rows keys = Session{ring[server].dsn}.query("SELECT video_id FROM " + report.schema + ".view_counts");
            CHECK(!keys.empty());
            for (const Row& row : keys) CHECK(owners.owner(row.get<std::string>(0)) == server);
        }
    }
}

TEST_CASE("bad options are refused by name") {
    const auto refusal = [](const CounterOptions& options) {
        return test::error_of([&] { make_strategy("sharded", options); });
    };
    CHECK(contains(refusal({.keys = 0}), "--keys is 0"));
    CHECK(contains(refusal({.keys = 10'000'001}), "from 1 to 10000000"));
    CHECK(contains(refusal({.zipf = -1}), "--zipf"));
    CHECK(contains(refusal({.zipf = std::nan("")}), "--zipf"));
    CHECK(contains(refusal({.batch = 0}), "--batch"));
    CHECK(contains(refusal({.shards = 32'768}), "--shards"));
    CHECK(contains(refusal({.events = 0}), "--events"));
    CHECK(contains(refusal({.read_rate = 5}), "add --readers"));
    CHECK(contains(refusal({.flush_age = {}}), "--flush-age"));
    CHECK(contains(test::error_of([] { make_strategy("hotrow"); }), "choose from hot-row, sharded, ledger"));
}
