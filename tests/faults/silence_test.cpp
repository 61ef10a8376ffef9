#include "faults/fixtures.hpp"
#include "support/loopback.hpp"

#include <fmt/core.h>

#include <future>

namespace stampede::test {

TEST_CASE("a silent server's connections time out, and the ledger goes on when it speaks again") {
    Proxy proxy(victim());
    Options options = during(proxy.dsn(), [&](Run& run) {
        await_views(run);
        proxy.silence(true);
        std::this_thread::sleep_for(900ms);
        proxy.silence(false);
    });
    options.statement_timeout = 500ms;
    const Report report = run(IdempotentLedger(), options);

    INFO(shown(report));
    CHECK(exit_status(report) == 0);
    CHECK(report.transactions.resent >= 4);
    CHECK(report.views.value().recorded == report.views.value().acknowledged);
    CHECK(report.longest_stall_ms > 700);
    CHECK(report.events.at(0).longest_stall_ms > 700);
    CHECK(contains(report.outages.at(0).cause, "statement time-out"));
    CHECK(report.outages.back().recovered);
}

TEST_CASE("a server that stays down cuts the run short, with no verdict") {
    Options options = during(victim().dsn(), [](Run& run) {
        await_views(run);
        victim().kill();
    });
    options.duration = 1h;
    options.outage_limit = 200ms;
    options.drain = 200ms;
    const Report report = run(HotRow(), options);
    victim().start();

    INFO(shown(report));
    CHECK(exit_status(report) == 2);
    CHECK(report.verdict == Verdict::inconclusive);
    CHECK(contains(report.cut_short, "took no connection"));
    CHECK_FALSE(report.outages.at(0).recovered);
    CHECK(contains(report.notes.back(), "stampede clean"));
}

// Together, since both spend their time waiting.
TEST_CASE("a server that stays silent gives no verdict, and a silent first host does not hide the second") {
    Proxy proxy(victim());
    Options silenced = during(proxy.dsn(), [&](Run&) { proxy.silence(true); });
    silenced.connect_timeout = 1s;
    silenced.drain = 100ms;
    auto abandoned = std::async(std::launch::async, [&] { return run(HotRow(), silenced); });

    const auto silent = listen_on_loopback();
    const std::string dsn = victim().dsn() + fmt::format(" host=127.0.0.1,127.0.0.1 port={},{} connect_timeout=1 "
                                                         "target_session_attrs=read-write",
                                                         port_of(silent), victim().port());
    Options options = during(dsn, kill_connections_event(0s).action);
    options.sample_server = false;
    const Report second = run(IdempotentLedger(), options);
    const Report only = abandoned.get();

    INFO(shown(only), shown(second));
    CHECK(exit_status(only) == 2);
    CHECK(only.verdict == Verdict::inconclusive);
    CHECK(only.transactions.unknown == 4);
    CHECK(exit_status(second) == 0);
    CHECK(second.transactions.resent > 0);
    CHECK(second.outages.at(0).recovered);
}

TEST_CASE("a slow final read is waited for, and one from a silent server is not") {
    class SlowThenSilent : public HotRow {
    public:
        Check check(Run& run) override {
            run.session().execute("SELECT pg_sleep(0.8)");
            waited = true;
            proxy.silence(true);
            return HotRow::check(run);
        }
        void tear_down(Run& /*run*/) override { proxy.silence(false); }

        Proxy proxy{victim()};
        bool waited = false;
    } counter;
    const Report report = run(counter, {.dsn = counter.proxy.dsn(),
                                        .clients = 1,
                                        .transactions = 5,
                                        .connect_timeout = 1s,
                                        .statement_timeout = 500ms,
                                        .sample_server = false});

    INFO(shown(report));
    CHECK(counter.waited);
    CHECK(report.verdict == Verdict::inconclusive);
    CHECK(contains(report.verdict_detail, "has gone silent"));
}

TEST_CASE("a statement that outlasts its time-out is unknown, and cannot commit after the run") {
    const Likes likes(victim().dsn());
    const Statement<> slow{"UPDATE likes SET n = n + 1 FROM pg_sleep(600)"};
    const auto first_is_slow = [&](Tx& tx) { tx.send(tx.number() == 0 ? slow : likes.raise); };
    const Report report = run(first_is_slow, {.dsn = victim().dsn(),
                                              .clients = 1,
                                              .transactions = 5,
                                              .check = likes.total,
                                              .statement_timeout = 500ms,
                                              .sample_server = false});

    INFO(shown(report));
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.transactions.unknown >= 1);
    CHECK(psql_value(victim().dsn(), "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "0");
}

TEST_CASE("a distant server's round trip is reported, and shows in every latency") {
    Proxy proxy(victim());
    proxy.delay(5ms);
    const Report report = run(Sharded(), {.dsn = proxy.dsn(), .clients = 2, .depth = 16, .transactions = 64});

    INFO(shown(report));
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.round_trip_ms >= 10);
    CHECK(report.latency_ms.p50 >= 9.9);
    CHECK(report.depth_achieved > 4);
}

} // namespace stampede::test
