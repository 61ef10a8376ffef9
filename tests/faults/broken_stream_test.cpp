#include "faults/fixtures.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace stampede::test {
namespace {

/// Each transaction stores its own number, so that every outcome can be held against the table.
class Numbered {
public:
    explicit Numbered(std::size_t padding = 0) : padding_(padding, 'x') {
        session_.execute("DROP TABLE IF EXISTS numbered; CREATE TABLE numbered (n bigint)");
    }

    Report run_and_verify(const Options& options) {
        const Report report = run(
            Workload({.transaction = [this](Tx& tx) { tx.send(insert_, tx.number(), padding_); },
                      .settled = [this](const Tx& tx, const Ending& end) { heard_[end.outcome].insert(tx.number()); }}),
            options);
        std::multiset<std::int64_t> stored;
        for (const Row& row : session_.query("SELECT n FROM numbered")) stored.insert(row.get<std::int64_t>(0));
        const auto stored_of = [&](Outcome outcome) {
            return std::ranges::count_if(heard_[outcome], [&](std::int64_t n) { return stored.count(n) == 1; });
        };
        INFO(shown(report));
        CHECK(report.cut_short == "");
        CHECK(stored_of(Outcome::committed) == report.transactions.committed);
        CHECK(stored_of(Outcome::failed) == 0);
        unknown_stored = stored_of(Outcome::unknown);
        CHECK(std::ssize(stored) == report.transactions.committed + unknown_stored);
        return report;
    }

    std::int64_t unknown_stored = 0;

private:
    Session session_{victim().dsn()};
    Statement<std::int64_t, std::string> insert_{"INSERT INTO numbered VALUES ($1) RETURNING $2"};
    std::string padding_;
    std::map<Outcome, std::set<std::int64_t>> heard_;
};

Fault random_fault(Random& random) {
    return {static_cast<Fault::Kind>(random.below(4)), static_cast<std::size_t>(random.below(400)),
            std::chrono::milliseconds{random.below(60)}, random.below(2) == 0};
}

void strike_100_times(Run& run, Proxy& proxy) {
    Random random(7);
    for (int fault = 1; fault <= 100; ++fault) {
        if (fault == 50) {
            victim().crash();
        } else if (fault % 10 == 0) {
            run.kill_connections();
        } else {
            proxy.inject(random_fault(random));
        }
    }
}

std::ptrdiff_t open_descriptors() { return std::distance(std::filesystem::directory_iterator("/dev/fd"), {}); }

} // namespace

TEST_CASE("whichever byte a stream is cut at, each outcome is true") {
    for (const Duration hold : {0us, 1us}) {
        Proxy proxy(victim());
        // These span a connection's first transaction, which also prepares its statements.
        const std::size_t request_bytes = hold == 0us ? 150 : 300;
        const std::size_t reply_bytes = hold == 0us ? 90 : 140;
        Options options = during(proxy.dsn(), [&](Run&) {
            const std::size_t step = hold == 0us ? 1 : 3;
            for (std::size_t byte = 0; byte < request_bytes; byte += step) {
                proxy.inject({Fault::Kind::cut_request, byte, {}, byte % 2 == 0});
            }
            for (std::size_t byte = 0; byte < reply_bytes; byte += step) {
                proxy.inject({Fault::Kind::cut_reply, byte, {}, byte % 2 == 0});
            }
        });
        options.clients = 1;
        options.hold = hold;
        Numbered numbered;
        const Report report = numbered.run_and_verify(options);
        CHECK(numbered.unknown_stored > 0);
        CHECK(numbered.unknown_stored < report.transactions.unknown);
    }
}

TEST_CASE("a deep pipeline of requests that overflow the socket survives cuts") {
    Proxy proxy(victim());
    Options options = during(proxy.dsn(), [&](Run&) {
        Random random(3);
        for (int turn = 0; turn < 10; ++turn) {
            const auto kind = turn % 2 == 0 ? Fault::Kind::cut_request : Fault::Kind::cut_reply;
            proxy.inject({kind, static_cast<std::size_t>(random.below(2'000'000)), {}, turn % 3 == 0});
        }
    });
    options.clients = 2;
    options.depth = 64;
    CHECK(Numbered(100'000).run_and_verify(options).transactions.unknown > 0);
}

TEST_CASE("100 faults in a row") {
    victim();
    const auto descriptors = open_descriptors();
    for (const std::string name : {"ledger", "buffered", "hot-row", "sharded", "queued"}) {
        Proxy proxy(victim());
        Options options = during(proxy.dsn(), [&](Run& run) { strike_100_times(run, proxy); });
        options.threads = 2;
        options.depth = 4;
        const CounterOptions counter{.keys = 5, .batch = 3, .readers = 1, .read_rate = 200, .flush_size = 50};
        const Report report = run(*make_strategy(name, counter), options);

        INFO(shown(report));
        CHECK(exit_status(report) == 0);
        CHECK(report.verdict == Verdict::pass);
        CHECK(report.errors.at("08006") > 20);
        const Views views = report.views.value();
        if (name == "ledger" || name == "buffered") {
            CHECK(report.transactions.resent > 20);
            CHECK(views.unknown == 0);
            CHECK(views.recorded == views.acknowledged);
        } else {
            CHECK(views.recorded > views.acknowledged);
            CHECK(views.recorded <= views.acknowledged + views.unknown);
        }
    }
    // libuv keeps one pipe for the whole process.
    CHECK(eventually([&] { return open_descriptors() <= descriptors + 2; }, 5s));
}

TEST_CASE("a request that arrives after its client has reconnected is unknown, and counts") {
    Proxy proxy(victim());
    const Likes likes(victim().dsn());
    Options options = during(proxy.dsn(), [&](Run&) {
        Session session(victim().dsn());
        const auto before = session.value<std::string>("SELECT now()::text");
        proxy.inject({.kind = Fault::Kind::strand, .lateness = 100ms});
        await_true(session, "SELECT count(*) = 3 FROM pg_stat_activity WHERE application_name ~ ' load$' "
                            "AND backend_start < " +
                                quote_literal(before));
    });
    options.check = likes.total;
    const Report report = run(likes, options);

    INFO(shown(report));
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.transactions.unknown == 1);
    CHECK(Session(victim().dsn()).value<std::int64_t>(likes.total) == report.transactions.committed + 1);
}

TEST_CASE("no backend of a lost connection outlives the final read") {
    Proxy proxy(victim());
    const Likes likes(victim().dsn());
    Options options = during(proxy.dsn(), [&](Run&) { proxy.inject({.kind = Fault::Kind::strand, .lateness = 1h}); });
    options.check = likes.total;
    options.sample_server = false;
    const auto none_left = [](Session& session) {
        return session.value<bool>("SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name ~ ' load$'");
    };
    const Report report = run(Workload({.transaction = likes, .invariant = none_left}), options);

    INFO(shown(report));
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.transactions.unknown == 1);
}

} // namespace stampede::test
