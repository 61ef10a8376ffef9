#include "load/fixture.hpp"

TEST_CASE("the examples of scenarios run to their verdicts") {
    for (const auto& [name, expected] :
         std::map<std::string, std::string>{{"likes", "pass: the total rose"},
                                            {"bank_transfer", "pass: the invariant holds"},
                                            {"read_write_mix", "write"},
                                            {"own_loop", "timer ticked"}}) {
        const test::Exit exit = test::example(name);
        CHECK(exit.status == 0);
        CHECK(contains(exit.out, expected));
        CHECK_FALSE(contains(exit.out, "ticked 0 "));
    }
}
