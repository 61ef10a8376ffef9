#include "report/compare/statistics.hpp"
#include "samples.hpp"
#include "support/support.hpp"

#include <stampede/compare.hpp>
#include <stampede/formats.hpp>

#include <random>

using namespace stampede;
using namespace stampede::test;

namespace {

// Seconds whose noise, of 10%, carries over from each to the next by `memory`.
std::vector<double> noisy_seconds(std::mt19937& random, double rate, double memory, int count) {
    std::normal_distribution<double> shock;
    std::vector<double> rates;
    for (double noise = shock(random); std::ssize(rates) < count;) {
        rates.push_back(rate * std::exp(0.1 * noise));
        noise = (memory * noise) + (std::sqrt(1 - (memory * memory)) * shock(random));
    }
    return rates;
}

Results compared(const Results& before, const Results& after) {
    return compare({{"old.json", before}, {"new.json", after}});
}

Results repeats_at(std::initializer_list<double> rates) {
    Results results;
    for (const double rate : rates)
        results.runs.emplace_back(steady_run("run", rate)).repeat = static_cast<int>(results.runs.size()) + 1;
    return results;
}

} // namespace

TEST_CASE("the interval over repeats is Student's") {
    const auto estimate = report::estimate_from_repeats(std::vector<double>{90, 100, 110});
    CHECK(estimate.mean == 100);
    CHECK(estimate.margin().value_or(0) == doctest::Approx(0.248414));
    CHECK_FALSE(report::estimate_from_repeats(std::vector<double>{90}).margin());
}

TEST_CASE("the interval of a ratio holds the truth though seconds are correlated") {
    std::mt19937 random{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must replay
    const auto misses = [&](auto estimate, double memory, int seconds) {
        int missed = 0;
        for (int round = 0; round < 400; ++round) {
            const auto before = estimate(noisy_seconds(random, 1000, memory, seconds));
            const auto after = estimate(noisy_seconds(random, 1000, memory, seconds));
            const double factor = report::ratio_uncertainty(before, after).value_or(1);
            missed += std::abs(std::log(after.mean / before.mean)) > std::log(factor) ? 1 : 0;
        }
        return missed / 400.0;
    };
    CHECK(misses(report::estimate_from_seconds, 0, 10) < 0.08);
    CHECK(misses(report::estimate_from_seconds, 0.5, 10) < 0.11);
    CHECK(misses(report::estimate_from_seconds, 0.8, 60) < 0.09);
    // What taking the seconds as independent would do.
    CHECK(misses(report::estimate_from_repeats, 0.8, 60) > 0.35);
}

TEST_CASE("noise is no change, and a halved rate is a regression") {
    std::mt19937 random{2}; // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must replay
    const auto run_at = [&](double rate) { return Results{{steady_run("run", noisy_seconds(random, rate, 0.3, 20))}}; };
    CHECK(regression_status(compared(run_at(1000), run_at(1000))) == 0);
    const Results slower = compared(run_at(1000), run_at(500));
    CHECK(regression_status(slower) == 4);
    const Change& rate = slower.comparisons.at(0).changes.at(0);
    CHECK(rate.low < -0.5);
    CHECK(rate.high > -0.5);
    CHECK(contains(text_of(slower), "regression: 3 figures got worse"));
    CHECK(contains(text_of(compared(run_at(500), run_at(1000))), "3 figures got better"));
}

TEST_CASE("repeats show noise that the seconds of each run do not") {
    CHECK(regression_status(compared(repeats_at({1000, 700, 1300}), repeats_at({800, 600, 1000}))) == 2);
    CHECK(regression_status(compared(repeats_at({1000, 990, 1010}), repeats_at({800, 790, 810}))) == 4);
    CHECK(regression_status(compared(repeats_at({1000, 1000}), repeats_at({970, 970}))) == 0);
}

TEST_CASE("runs too short to judge, broken or missing do not pass a CI job") {
    const Results good{{steady_run("a", 1000), steady_run("b", 1000)}};
    CHECK(regression_status(compared({{steady_run("a", 1000, 1)}}, {{steady_run("a", 10, 1)}})) == 2);
    CHECK(regression_status(compared(good, {{good.runs[0]}})) == 4);
    Results wrong = good;
    wrong.runs[1].verdict = Verdict::fail;
    CHECK(regression_status(compared(good, wrong)) == 4);
    CHECK(regression_status(compared(wrong, good)) == 0);
    CHECK(regression_status(compared(good, {{steady_run("a", 0), good.runs[1]}})) == 4);
}

TEST_CASE("noise that could hide a large regression does not pass a CI job") {
    const Results hidden = compared(repeats_at({1000, 700}), repeats_at({500, 300}));
    CHECK(regression_status(hidden) == 2);
    CHECK(contains(text_of(hidden), "too noisy to tell"));
    CHECK(contains(text_of(hidden), "inconclusive: 0 of 3 figures could be judged"));
    CHECK(contains(to_html(hidden), ">inconclusive</strong>"));

    // Under a target rate only the latency can move.
    const Results paced = repeats_at({1000, 1000, 1000});
    Results slower = paced;
    slower.runs[0].latency_ms.p99 *= 10;
    CHECK(regression_status(compared(paced, slower)) == 2);

    const Report judged = steady_run("a", 1000);
    CHECK(regression_status(compared({{judged, steady_run("b", 1000, 1)}}, {{judged, steady_run("b", 10, 1)}})) == 2);
}

TEST_CASE("a count's reads are judged too") {
    const auto reading = [](double p50, double p99, int reads) {
        Report run = steady_run("count", 1000);
        run.count = {.reads = reads, .read_p50_ms = p50, .read_p99_ms = p99};
        return Results{{run}};
    };
    CHECK(regression_status(compared(reading(1, 1.5, 30), reading(1.02, 1.5, 30))) == 0);
    CHECK(regression_status(compared(reading(1, 1.5, 30), reading(3, 4.5, 30))) == 4);
    CHECK(regression_status(compared(reading(1, 1, 1), reading(3, 3, 1))) == 2);
}

TEST_CASE("settings that differ are named") {
    Results before{{steady_run("run", 1000)}};
    before.runs[0].activity = {{.version = "18.6", .settings = {{"fsync", "on"}, {"shared_buffers", "128MB"}}}};
    Results after = before;
    after.runs[0].clients = 8;
    after.runs[0].seed = 9;
    after.runs[0].activity[0].settings["fsync"] = "off";
    const std::string text = text_of(compared(before, after));
    CHECK(contains(text, "clients differs: 32, then 8"));
    CHECK(contains(text, "fsync differs: on, then off"));
    CHECK_FALSE(contains(text, "shared_buffers"));
}
