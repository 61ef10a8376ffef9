#include "support/support.hpp"

using namespace stampede;
using test::contains;

TEST_CASE("the counter examples run on DATABASE_URL") {
    // All at once, since they spend their time on a fixed duration.
    std::vector<std::unique_ptr<process::Child>> running;
    for (const auto* name : {"hot_row", "sharded", "ledger", "buffered", "queued", "racy", "compare_strategies"}) {
        auto command = test::example_command(name);
        command.environment["DATABASE_URL"] = test::server().dsn();
        running.push_back(std::make_unique<process::Child>(command));
    }
    for (const auto& child : running) {
        const auto exit = child->wait({}, std::chrono::minutes{2});
        CHECK_MESSAGE(exit.status == 0, exit.out, exit.err);
        CHECK(contains(exit.out, "verdict"));
    }
}

TEST_CASE("billion_views, scaled down, stores exactly what it added") {
    const auto exit = test::example("billion_views", {"1e6"});
    CHECK_MESSAGE(exit.status == 0, exit.out, exit.err);
    CHECK(contains(exit.out, "widen"));
    CHECK(contains(test::example("billion_views", {"many"}).err, "VIEWS"));
}
