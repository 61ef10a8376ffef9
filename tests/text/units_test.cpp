#include "support/support.hpp"

#include <stampede/units.hpp>

#include <rapidcheck.h>

#include <random>

using namespace std::chrono_literals;
using namespace stampede;

TEST_CASE("durations read as people write them") {
    const std::vector<std::pair<const char*, Duration>> cases{
        {"10s", 10s},   {"10", 10s},     {"0.5", 500ms}, {"500ms", 500ms}, {"2m", 2min},
        {"2min", 2min}, {"1.5h", 90min}, {"1m30s", 90s}, {"250us", 250us}, {"10 MS", 10ms},
        {"0", 0s},      {"1d", 24h},     {".1s", 100ms}};
    for (const auto& [written, span] : cases) CHECK(text::parse_duration(written, "x") == span);
    for (const char* bad : {"", "s", "-1s", "10x", "1m30", "1..2s", "nan", "inf", "367d", "1e99s", "1,5s", "0x10"}) {
        CHECK_THROWS_AS(text::parse_duration(bad, "x"), Error);
    }
    CHECK(test::error_of([] { text::parse_duration("0", "--duration", 1ms); }) ==
          "--duration cannot be \"0\"\n  give a time such as 500ms, 10s or 2m, from 1ms to a year");
}

TEST_CASE("counts are exact and in range") {
    const std::vector<std::pair<const char*, std::int64_t>> cases{{"32", 32},
                                                                  {"010", 10},
                                                                  {"1_000", 1000},
                                                                  {"10k", 10'000},
                                                                  {"2.5M", 2'500'000},
                                                                  {"1e9", 1'000'000'000},
                                                                  {"1B", 1'000'000'000},
                                                                  {"9223372036854775807", INT64_MAX}};
    for (const auto& [written, count] : cases) CHECK(text::parse_count(written, "x") == count);
    for (const char* bad : {"", "-1", "1.5", "1.0001k", "9223372036854775808", "1e19", "10kg", "3 2", "1,000", "k"}) {
        CHECK_THROWS_AS(text::parse_count(bad, "x"), Error);
    }
    CHECK_THROWS_AS(text::parse_count("11", "x", 1, 10), Error);
    CHECK(text::parse_number("0.99", "x") == 0.99);
    CHECK(text::parse_number("1.5k", "x") == 1500);
    CHECK_THROWS_AS(text::parse_number("-0.1", "x"), Error);
}

TEST_CASE("quantities print plainly") {
    CHECK(text::format_duration(1500ms) == "1.5s");
    CHECK(text::format_duration(10ms) == "10ms");
    CHECK(text::format_duration(90s) == "90s");
    CHECK(text::format_count(2'147'483'647) == "2,147,483,647");
    CHECK(text::format_count(-100'000) == "-100,000");
    CHECK(text::format_rounded(999.6) == "1k");
    CHECK(text::format_rounded(12'345) == "12.3k");
    REQUIRE(rc::check("a printed duration reads back", [] {
        const Duration span{*rc::gen::inRange<std::int64_t>(0, 1'000'000) * *rc::gen::element(1, 1000, 1'000'000)};
        RC_ASSERT(text::parse_duration(text::format_duration(span), "x") == span);
    }));
}

TEST_CASE("any text is a quantity in range or an Error") {
    constexpr std::string_view letters = "0019..__--+eEkMmsnuhd \xff";
    std::mt19937 random(1);
    int accepted = 0;
    for (int turn = 0; turn < 3000; ++turn) {
        std::string written(1 + random() % (turn % 10 == 0 ? 40 : 6), ' ');
        for (char& letter : written) letter = letters[random() % letters.size()];
        bool in_range = true;
        const auto attempt = [&](const auto& parse) { accepted += test::error_of(parse).empty() ? 1 : 0; };
        attempt([&] { in_range &= text::parse_count(written, "x") >= 0; });
        attempt([&] { in_range &= text::parse_number(written, "x") <= 1e15; });
        attempt([&] { in_range &= text::parse_duration(written, "x") >= 0s; });
        REQUIRE_MESSAGE(in_range, written);
    }
    CHECK(accepted > 100);
}
