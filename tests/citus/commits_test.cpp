#include "citus/cluster.hpp"

#include <stampede/experiment.hpp>

#include <fmt/core.h>

namespace stampede::test {
namespace {

using namespace std::chrono_literals;

/// A table with a shard on each worker, for the length of a test.
struct Marks {
    Marks() {
        session.execute("CREATE TABLE marks (key bigint, mark bigint CHECK (mark >= 0))");
        session.execute("SELECT create_distributed_table('marks', 'key', shard_count => 2)");
    }
    Marks(const Marks&) = delete;
    Marks& operator=(const Marks&) = delete;
    ~Marks() { psql(cluster().dsn(), {"-c", "SELECT recover_prepared_transactions()", "-c", "DROP TABLE marks"}); }

    std::int64_t rows() { return Session(cluster().dsn()).value<std::int64_t>("SELECT count(*) FROM marks"); }
    std::int64_t key_on(const LocalServer& worker) {
        return session.value<std::int64_t>(
            "SELECT key FROM generate_series(1::bigint, 99) AS key, pg_dist_shard_placement "
            "WHERE shardid = get_shard_id_for_distribution_column('marks', key) AND nodeport = $1",
            worker.port());
    }

    Session session{cluster().dsn()};
    Statement<std::int64_t, std::int64_t> insert{"INSERT INTO marks VALUES ($1, $2)"};
};

/// Holds a worker's commits and prepares after they are durable and before they are answered.
class HeldCommits {
public:
    explicit HeldCommits(LocalServer& worker) : worker_(&worker) {
        set("'nobody'");
        // The checkpointer is what makes commits wait, and takes the setting up before its next checkpoint.
        Session(worker.dsn()).execute("CHECKPOINT");
    }

    /// Crashes the worker once one is held.
    void crash() {
        CHECK(eventually([&] {
            return !Session(worker_->dsn()).query("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'").empty();
        }));
        Session(worker_->dsn()).execute("ALTER SYSTEM RESET synchronous_standby_names");
        worker_->crash();
    }

private:
    void set(const std::string& value) {
        Session session(worker_->dsn());
        session.execute("ALTER SYSTEM SET synchronous_standby_names = " + value);
        session.execute("SELECT pg_reload_conf()");
        CHECK(eventually([&] { return !session.value<std::string>("SHOW synchronous_standby_names").empty(); }));
    }

    LocalServer* worker_;
};

} // namespace

TEST_CASE("a Tx is atomic on Citus") {
    NEEDS_CITUS();
    Marks marks;
    const Options options{.dsn = cluster().dsn(), .clients = 2, .depth = 4, .transactions = 10};
    const auto second_fails = [&](Tx& tx) {
        tx.send(marks.insert, 1, 1);
        tx.send(marks.insert, tx.sequence(), tx.sequence() % 2 == 0 ? 1 : -1);
    };
    const Report report = run(second_fails, options);
    CHECK(report.transactions.committed == 10);
    CHECK(report.errors.at("23514") == 10);
    CHECK(marks.rows() == 20);

    const auto gives_up = [&](Tx& tx) -> Task {
        tx.send(marks.insert, 1, 1);
        co_await tx.wait();
        tx.rollback();
    };
    CHECK(run(gives_up, options).transactions.rolled_back == 20);
    CHECK(marks.rows() == 20);
}

TEST_CASE("a commit whose worker dies before it answers is unknown, not failed") {
    NEEDS_CITUS();
    LocalServer& worker = cluster().workers().front();
    for (const int statements : {1, 2}) {
        Marks marks;
        const std::int64_t key = marks.key_on(worker);
        HeldCommits held(worker);
        const Report report = run(
            [&](Tx& tx) {
                for (int i = 0; i < statements; ++i) tx.send(marks.insert, key, 1);
            },
            {.dsn = cluster().dsn(), .clients = 1, .transactions = 1, .at = {{0s, "crash", [&](Run&) {
                                                                                  held.crash();
                                                                              }}}});
        CHECK(marks.rows() == statements);
        CHECK(report.transactions.unknown == 1);
        // An explicit COMMIT is the one that Citus reports as an internal error.
        if (statements == 2) CHECK(report.errors.contains("XX000"));
    }
}

TEST_CASE("the check waits for a two-phase commit that a worker's crash left half done") {
    NEEDS_CITUS();
    Marks marks;
    const std::int64_t first = marks.key_on(cluster().workers()[0]);
    const std::int64_t second = marks.key_on(cluster().workers()[1]);
    // The coordinator's own commit comes between the phases. Cancelling its wait lets it go on to the second.
    const TimedEvent crash{0s, "crash", [&](Run& run) {
                               Session coordinator = run.connect(0);
                               const std::string held = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
                               CHECK(eventually([&] { return !coordinator.query("SELECT" + held).empty(); }));
                               cluster().workers()[1].crash();
                               coordinator.execute("ALTER SYSTEM RESET synchronous_standby_names");
                               coordinator.execute("SELECT pg_reload_conf()");
                           }};
    const HeldCommits held(cluster().coordinator());
    const Report report = run(
        [&](Tx& tx) {
            tx.send(marks.insert, first, 1);
            tx.send(marks.insert, second, 0);
        },
        {.dsn = cluster().dsn(),
         .clients = 1,
         .transactions = 1,
         .at = {crash},
         .check = "SELECT count(*) / 2 FROM marks"});
    CHECK(report.transactions.committed == 1);
    CHECK_MESSAGE(report.verdict == Verdict::pass, report.verdict_detail);
    CHECK(marks.rows() == 2);
}

} // namespace stampede::test
