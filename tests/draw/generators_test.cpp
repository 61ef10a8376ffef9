#include "support/support.hpp"

#include <stampede/generators.hpp>

#include <cmath>
#include <set>

using namespace stampede;

TEST_CASE("Zipf draws each key as often as its weight says") {
    constexpr int keys = 20;
    constexpr int draws = 100'000;
    for (const double exponent : {0.0, 1e-9, 0.5, 0.99, 1.0, 1.000001, 2.0}) {
        CAPTURE(exponent);
        const Zipf zipf(keys, exponent);
        Random random(11);
        std::vector<double> seen(keys + 1);
        for (int i = 0; i < draws; ++i) ++seen.at(zipf(random));
        double total_weight = 0;
        for (int key = 1; key <= keys; ++key) total_weight += std::pow(key, -exponent);
        double chi_squared = 0;
        for (int key = 1; key <= keys; ++key) {
            const double expected = draws * std::pow(key, -exponent) / total_weight;
            chi_squared += std::pow(seen[key] - expected, 2) / expected;
        }
        CHECK(seen[0] == 0);
        // The 99.9% point for 19 degrees of freedom.
        CHECK(chi_squared < 43.8);
    }
}

TEST_CASE("Zipf stays in range at the extremes") {
    Random random(2);
    for (const double exponent : {0.0, 0.01, 0.99, 1.0, 50.0, 1e300}) {
        for (const std::int64_t keys : {std::int64_t{1}, std::int64_t{2}, INT64_MAX}) {
            const Zipf zipf(keys, exponent);
            for (int i = 0; i < 200; ++i) {
                const std::int64_t key = zipf(random);
                REQUIRE((key >= 1 && key <= (exponent >= 50 ? 1 : keys)));
            }
        }
    }
    CHECK_THROWS_AS(Zipf(0, 1), Error);
    CHECK_THROWS_AS(Zipf(5, -1), Error);
    CHECK_THROWS_AS(Zipf(5, std::nan("")), Error);
}

TEST_CASE("Uniform and Text cover their ranges, ends included") {
    Random random(5);
    std::set<std::int64_t> values;
    std::set<std::size_t> lengths;
    for (int i = 0; i < 200; ++i) {
        values.insert(Uniform(-2, 1)(random));
        lengths.insert(Text(0, 2)(random).size());
    }
    CHECK(values == std::set<std::int64_t>{-2, -1, 0, 1});
    CHECK(lengths == std::set<std::size_t>{0, 1, 2});
    const Uniform everything(INT64_MIN, INT64_MAX);
    const std::int64_t first = everything(random);
    CHECK(everything(random) != first);
    CHECK_THROWS_AS(Uniform(2, 1), Error);
}

TEST_CASE("Gaussian has its mean and deviation") {
    Random random(9);
    const Gaussian gaussian(100, 15);
    double sum = 0;
    double squares = 0;
    constexpr int draws = 100'000;
    for (int i = 0; i < draws; ++i) {
        const double offset = gaussian(random) - 100;
        sum += offset;
        squares += offset * offset;
    }
    CHECK(std::abs(sum / draws) < 0.2);
    CHECK(std::abs(std::sqrt(squares / draws) - 15) < 0.2);
}

TEST_CASE("UUIDs carry their version, and version 7 its time") {
    Random random(1);
    const std::string v4 = to_string(uuid_v4(random));
    const std::string v7 = to_string(uuid_v7(random, Timestamp{std::chrono::milliseconds{0x017f22e279b0}}));
    CHECK(v4[14] == '4');
    CHECK(v7.starts_with("017f22e2-79b0-7"));
    for (const char variant : {v4[19], v7[19]}) CHECK(std::string_view("89ab").find(variant) != std::string_view::npos);
}
