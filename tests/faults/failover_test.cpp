#include "faults/fixtures.hpp"

#include <fmt/core.h>

#include <future>

namespace stampede::test {
namespace {

/// A primary and its streaming standby, behind one connection string.
struct Pair {
    [[nodiscard]] std::string dsn() const {
        return primary.dsn() + fmt::format(" host=127.0.0.1,127.0.0.1 port={},{} target_session_attrs=read-write",
                                           primary.port(), standby.port());
    }

    static void configure(Session& session, const std::string& setting) {
        session.execute("ALTER SYSTEM SET " + setting);
        session.execute("SELECT pg_reload_conf()");
    }

    void catch_up() {
        const auto written = on_primary.value<std::string>("SELECT pg_current_wal_lsn()::text");
        await_true(on_standby, "SELECT pg_last_wal_replay_lsn() >= '" + written + "'");
    }

    // Pausing replay would not do: promotion replays all that was received.
    void disconnect() {
        configure(on_standby, "primary_conninfo = ''");
        await_true(on_primary, "SELECT count(*) = 0 FROM pg_stat_replication");
    }

    void fail_over() {
        primary.kill();
        on_standby.execute("SELECT pg_promote()");
    }

    LocalServer primary{nimble()};
    LocalServer standby{{.standby_of = &primary}};
    Session on_primary{primary.dsn()};
    Session on_standby{standby.dsn()};
};

/// Several runs that all meet the same faults.
class Together {
public:
    void start(Scenario& scenario, const std::string& dsn, const std::string& check = {}) {
        Options options = during(dsn, [this](Run&) {
            ++loading_;
            eventually([this] { return released_.load(); });
        });
        options.check = check;
        runs_.push_back(std::async(std::launch::async, [&scenario, options] { return run(scenario, options); }));
    }

    std::vector<Report> meet(const std::function<void()>& faults) {
        REQUIRE(eventually([this] { return loading_ == std::ssize(runs_); }));
        faults();
        released_ = true;
        std::vector<Report> reports;
        reports.reserve(runs_.size());
        for (auto& running : runs_) reports.push_back(running.get());
        return reports;
    }

private:
    std::atomic<int> loading_ = 0;
    std::atomic<bool> released_ = false;
    std::vector<std::future<Report>> runs_;
};

} // namespace

TEST_CASE("a synchronous standby takes over with every acknowledged write") {
    Pair pair;
    Pair::configure(pair.on_primary, "synchronous_standby_names = '*'");
    await_true(pair.on_primary, "SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
    pair.on_primary.execute("CREATE TABLE seen (n bigint PRIMARY KEY)");
    const Statement<std::int64_t> see{"INSERT INTO seen VALUES ($1) ON CONFLICT DO NOTHING"};
    const Likes likes(pair.dsn());

    IdempotentLedger ledger;
    Buffered buffered({.flush_size = 100});
    Sharded sharded;
    Workload own({.transaction = likes});
    Workload quiet_resends({.transaction = [&](Tx& tx) {
        tx.send(see, tx.number());
        tx.idempotent();
    }});
    Together runs;
    runs.start(ledger, pair.dsn());
    runs.start(buffered, pair.dsn());
    runs.start(sharded, pair.dsn());
    runs.start(own, pair.dsn(), likes.total);
    runs.start(quiet_resends, pair.dsn(), "SELECT count(*) FROM seen");
    const auto reports = runs.meet([&] {
        // Commits that only the primary has are left unknown, and those that are idempotent are sent to it again.
        const std::string all_runs_wait =
            "SELECT count(DISTINCT application_name) = 5 FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
        pair.disconnect();
        await_true(pair.on_primary, all_runs_wait);
        const auto killed_at = pair.on_primary.value<std::string>(
            "SELECT now()::text, count(pg_terminate_backend(pid)) FROM pg_stat_activity "
            "WHERE application_name ~ ' load$'");
        await_true(pair.on_primary, all_runs_wait + " AND backend_start > " + quote_literal(killed_at));
        pair.fail_over();
    });

    for (std::size_t i = 0; i < 4; ++i) {
        INFO(shown(reports[i]));
        CHECK(exit_status(reports[i]) == 0);
        CHECK(reports[i].verdict == Verdict::pass);
        CHECK(reports[i].outages.back().recovered);
        CHECK((reports[i].transactions.unknown == 0) == (i < 2));
    }
    // A resend that writes nothing is acknowledged without the standby, which the built-in strategies must avoid.
    INFO(shown(reports[4]));
    CHECK(reports[4].verdict == Verdict::fail);
    CHECK(pair.on_standby.value<bool>("SELECT count(*) = 0 FROM pg_namespace WHERE nspname ~ '^stampede_'"));
}

TEST_CASE("the checker catches a promoted standby that was behind, and sql= follows the promotion") {
    Pair pair;
    const Report report = run(IdempotentLedger(), during(pair.dsn(), [&](Run& run) {
                                  pair.catch_up();
                                  pair.disconnect();
                                  await_views(run, 20);
                                  pair.fail_over();
                                  sql_event(0s, SqlFile("CREATE TABLE public.promoted ()", "after")).action(run);
                              }));

    INFO(shown(report));
    CHECK(exit_status(report) == 3);
    CHECK(report.cut_short == "");
    CHECK(report.views.value().recorded < report.views.value().acknowledged);
    CHECK(pair.on_standby.value<bool>("SELECT to_regclass('promoted') IS NOT NULL"));
}

} // namespace stampede::test
