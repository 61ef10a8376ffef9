#include "faults/fixtures.hpp"

#include <fmt/core.h>

namespace stampede::test {

TEST_CASE("the checker catches blind resending of plain increments") {
    Proxy proxy(victim());
    const Likes likes(victim().dsn());
    Options options = during(proxy.dsn(), [&](Run&) {
        for (int turn = 0; turn < 3; ++turn) proxy.inject({Fault::Kind::drop_reply});
    });
    options.check = likes.total;
    const Report honest = run(likes, options);
    const Report blind = run(
        [&](Tx& tx) {
            likes(tx);
            tx.idempotent();
        },
        options);

    INFO(shown(honest), shown(blind));
    CHECK(honest.verdict == Verdict::pass);
    CHECK(honest.transactions.unknown == 3);
    CHECK(exit_status(blind) == 3);
    CHECK(contains(blind.verdict_detail, "3 too many"));
}

TEST_CASE("the checker catches synchronous_commit=off in a crash, which fsync=off alone survives") {
    Session(victim().dsn()).execute("ALTER SYSTEM SET wal_writer_delay = '10s'");
    victim().crash();
    const auto crash_under_load = [](Run& run) {
        await_views(run, 20);
        victim().crash();
    };
    const std::string careless_dsn = victim().dsn() + " options='-c synchronous_commit=off'";
    // The crash can fall just after the log was written.
    Report careless;
    for (int tries = 0; tries < 3 && careless.verdict != Verdict::fail; ++tries) {
        Options options = during(careless_dsn, crash_under_load);
        options.at.front().vet = [](Run& run) { run.session().execute("CHECKPOINT"); };
        careless = run(IdempotentLedger(), options);
    }
    const Report careful = run(IdempotentLedger(), during(victim().dsn(), crash_under_load));
    Session(victim().dsn()).execute("ALTER SYSTEM RESET wal_writer_delay");

    INFO(shown(careless), shown(careful));
    CHECK(exit_status(careless) == 3);
    CHECK(careless.views.value().recorded < careless.views.value().acknowledged);
    CHECK(exit_status(careful) == 0);
    CHECK(careful.outages.at(0).connections_lost == 4);
}

TEST_CASE("the checker catches a loss that a duplicate hides in the sum") {
    const auto store_one_as_another = [](Run& run) {
        await_views(run, 5);
        run.connect(0).execute(fmt::format("UPDATE {0}.view_events SET sequence = sequence + 1e9 "
                                           "WHERE ctid = (SELECT ctid FROM {0}.view_events LIMIT 1)",
                                           run.schema()));
    };
    const Report report = run(IdempotentLedger(), during(victim().dsn(), store_one_as_another));

    INFO(shown(report));
    CHECK(report.views.value().recorded == report.views.value().acknowledged);
    CHECK(exit_status(report) == 3);
}

} // namespace stampede::test
