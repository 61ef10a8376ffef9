#include "load/fixture.hpp"

#include <set>

namespace {

Task read_total(Tx& tx, std::int64_t& total) {
    const Statement<> sum{"SELECT sum(n) FROM t"};
    const Rows row = co_await tx.fetch(sum);
    total = row.get<std::int64_t>(0);
}

} // namespace

TEST_CASE_FIXTURE(Table, "serializable read-then-write loses nothing, and a retry draws the same again") {
    session.execute("INSERT INTO t VALUES (0)");
    const Statement<std::int64_t> write{"UPDATE t SET n = $1"};
    std::map<std::int64_t, std::set<std::uint64_t>> draws;
    const auto report = run(
        [&](Tx& tx) -> Task {
            tx.isolation(Isolation::serializable);
            draws[tx.number()].insert(tx.random()());
            std::int64_t total = 0;
            co_await read_total(tx, total);
            tx.send(write, total + 1);
        },
        {.dsn = dsn(), .clients = 4, .depth = 4, .transactions = 25, .max_tries = 0});
    CHECK(report.transactions.committed == 100);
    CHECK(report.transactions.retried > 0);
    CHECK(report.errors == Errors{{"40001", report.transactions.retries}});
    CHECK(rows("n = 100") == 1);
    for (const auto& [number, values] : draws) REQUIRE(values.size() == 1);
}

TEST_CASE_FIXTURE(Table, "a fetch does not commit, and a failed one ends the coroutine") {
    int past_the_fetch = 0;
    const auto report = run(
        [&](Tx& tx) -> Task {
            tx.send(insert, tx.number());
            co_await tx.wait();
            const Rows row = co_await tx.fetch(divide, tx.number());
            ++past_the_fetch;
        },
        {.dsn = dsn(), .clients = 2, .depth = 4, .transactions = 10});
    CHECK(past_the_fetch == 16);
    CHECK(report.transactions.failed == 4);
    CHECK(rows() == 16);
}

TEST_CASE_FIXTURE(Table, "a scenario that throws rolls back what it had sent") {
    const auto report = run(
        [&](Tx& tx) -> Task {
            tx.send(insert, tx.number());
            co_await tx.wait();
            if (tx.number() == 3) throw std::runtime_error("my own fault");
        },
        {.dsn = dsn(), .clients = 1, .duration = 60s});
    CHECK(report.cut_short == "my own fault");
    CHECK(report.transactions.committed == 3);
    CHECK(rows() == 3);
}

TEST_CASE_FIXTURE(Table, "a sleep and a hold both keep the lock") {
    session.execute("INSERT INTO t VALUES (0)");
    const Statement<> bump{"UPDATE t SET n = n + 1"};
    const auto slept = run(
        [&](Tx& tx) -> Task {
            tx.send(bump);
            co_await tx.sleep(20ms);
        },
        {.dsn = dsn(), .clients = 5, .transactions = 1});
    const auto held =
        run([&](Tx& tx) { tx.send(bump); }, {.dsn = dsn(), .clients = 5, .transactions = 1, .hold = 20ms});
    CHECK(slept.elapsed_s >= 0.1);
    CHECK(held.elapsed_s >= 0.1);
    CHECK(rows("n = 10") == 1);
}

TEST_CASE_FIXTURE(Table, "a seed gives the same draws on any number of loops, and each client has its own state") {
    const auto fingerprint = [&](int threads, std::uint64_t seed) {
        session.execute("TRUNCATE t");
        const auto report = run(
            [&](Tx& tx) {
                if (tx.client_state<std::int64_t>()++ != tx.sequence()) throw Error("state is shared");
                tx.send(insert, Uniform(0, 1LL << 50)(tx.random()));
                tx.send(insert, Sequence(-1000, 2)(tx, 1));
            },
            {.dsn = dsn(), .clients = 3, .threads = threads, .transactions = 10, .seed = seed});
        CHECK(report.transactions.committed == 30);
        return session.value<std::int64_t>("SELECT sum(n) FROM t");
    };
    CHECK(fingerprint(1, 42) == fingerprint(3, 42));
    CHECK(fingerprint(1, 42) != fingerprint(1, 43));
}

TEST_CASE_FIXTURE(Table, "a mix follows its weights, reports each part, and takes its verdict from the invariant") {
    const auto write = [&](Tx& tx) { tx.send(insert, tx.number()); };
    const auto read = [&](Tx& tx) -> Task { const Rows row = co_await tx.fetch_and_commit(divide, 1); };
    bool torn_down = false;
    const auto report = run(Workload({.mix = {{"write", 1, write}, {"never", 0, write}, {"read", 3, read}},
                                      .invariant = [&](Session&) { return rows() == 0; },
                                      .tear_down = [&](Session&) { torn_down = true; }}),
                            {.dsn = dsn(), .clients = 4, .transactions = 250, .seed = 1});
    REQUIRE(report.parts.size() == 3);
    CHECK(report.parts[0].transactions.committed == rows());
    CHECK(std::abs(rows() - 250) < 50);
    CHECK(report.parts[1].latency_ms.samples == 0);
    CHECK(report.parts[2].transactions.committed == 1000 - rows());
    CHECK(report.verdict == Verdict::fail);
    CHECK(torn_down);
}
