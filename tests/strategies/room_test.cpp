#include "support/support.hpp"

using namespace stampede;

TEST_CASE("a throwaway server has room for the writers and the readers of the run") {
    const test::Exit exit = test::cli({"run", "sharded", "--servers", "1", "--clients", "1150", "--readers", "2",
                                       "--read-rate", "1", "--transactions", "1", "--json", "-"});
    CHECK_MESSAGE(exit.status == 0, exit.err);
    CHECK(test::contains(exit.out, R"("max_connections": "1252")"));
}
