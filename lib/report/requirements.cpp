#include "report/requirements.hpp"

#include "report/format.hpp"
#include "report/series.hpp"

#include <stampede/error.hpp>
#include <stampede/units.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace stampede::report {
namespace {

using Measured = std::optional<double>;

// A tally may also be limited as a percentage of the transactions attempted.
enum class Unit : std::uint8_t { time, rate, tally };

struct Subject {
    std::string_view name;
    Unit unit;
    Measured (*measure)(const Report&);
};

template <double Latency::* field>
Measured latency_field(const Report& run) {
    return run.latency_ms.samples > 0 ? Measured{run.latency_ms.*field} : std::nullopt;
}

template <int parts_in_10000>
Measured on_curve(const Report& run) {
    const auto reaches = [](const Percentile& point) { return point.share >= (parts_in_10000 / 1e4) - 1e-9; };
    const auto found = std::ranges::find_if(run.latency_ms.curve, reaches);
    return found == run.latency_ms.curve.end() ? latency_field<&Latency::max>(run) : found->ms;
}

template <std::int64_t Transactions::* field>
Measured tally_field(const Report& run) {
    return static_cast<double>(run.transactions.*field);
}

Measured error_count(const Report& run) {
    double count = 0;
    for (const auto& [sqlstate, times] : run.errors) count += static_cast<double>(times);
    return count;
}

constexpr std::array subjects{
    Subject{"p50", Unit::time, latency_field<&Latency::p50>},
    Subject{"p75", Unit::time, on_curve<7500>},
    Subject{"p90", Unit::time, latency_field<&Latency::p90>},
    Subject{"p95", Unit::time, on_curve<9500>},
    Subject{"p99", Unit::time, latency_field<&Latency::p99>},
    Subject{"p99.9", Unit::time, latency_field<&Latency::p999>},
    Subject{"p999", Unit::time, latency_field<&Latency::p999>},
    Subject{"p99.99", Unit::time, on_curve<9999>},
    Subject{"max", Unit::time, latency_field<&Latency::max>},
    Subject{"mean", Unit::time, latency_field<&Latency::mean>},
    Subject{"stall", Unit::time, [](const Report& run) -> Measured { return run.longest_stall_ms; }},
    Subject{"tps", Unit::rate, transaction_rate},
    Subject{"rate", Unit::rate, transaction_rate},
    Subject{"views", Unit::rate, view_rate},
    Subject{"errors", Unit::tally, error_count},
    Subject{"committed", Unit::tally, tally_field<&Transactions::committed>},
    Subject{"failed", Unit::tally, tally_field<&Transactions::failed>},
    Subject{"unknown", Unit::tally, tally_field<&Transactions::unknown>},
    Subject{"retried", Unit::tally, tally_field<&Transactions::retried>},
    Subject{"late", Unit::tally, tally_field<&Transactions::late>},
    Subject{"skipped", Unit::tally, tally_field<&Transactions::skipped>},
};

struct Threshold {
    const Subject* subject = nullptr;
    std::string relation{};
    // In milliseconds for a time, and from 0 to 1 for a percentage.
    double bound = 0;
    bool percentage = false;

    [[nodiscard]] Measured measure(const Report& run) const {
        const Measured value = subject->measure(run);
        if (!percentage || !value) return value;
        const auto attempted = static_cast<double>(run.transactions.attempted);
        return attempted > 0 ? Measured{*value / attempted} : std::nullopt;
    }

    [[nodiscard]] bool allows(double value) const {
        if (value == bound) return relation.ends_with('=');
        return relation.starts_with(value < bound ? '<' : '>');
    }
};

bool remove_ending(std::string& text, std::string_view ending) {
    const bool found = text.ends_with(ending);
    if (found) text.resize(text.size() - ending.size());
    return found;
}

const Subject& subject_named(std::string name, const std::string& what) {
    boost::to_lower(name);
    if (name == "tx/s") name = "tps";
    if (name == "views/s") name = "views";
    std::vector<std::string> names;
    for (const Subject& subject : subjects) {
        if (subject.name == name) return subject;
        names.emplace_back(subject.name);
    }
    throw Error(what + " names no figure that can be required", "use one of " + joined(names));
}

Threshold parse_threshold(std::string text) {
    const std::string what = fmt::format("the threshold '{}'", first_characters(printable(text), 80));
    std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
    const std::size_t relation_at = std::min(text.find_first_of("<>="), text.size());
    const std::size_t bound_at = std::min(text.find_first_not_of("<>=", relation_at), text.size());
    Threshold threshold{.relation = text.substr(relation_at, bound_at - relation_at)};
    constexpr std::array<std::string_view, 6> relations{"<", "<=", ">", ">=", "=", "=="};
    if (bound_at == text.size() || std::ranges::find(relations, threshold.relation) == relations.end()) {
        throw Error(what + " is not a figure, one of < <= > >= =, and a bound",
                    "write it in quotes, such as 'p99<20ms', 'tps>=5000' or 'errors<1%'");
    }
    threshold.subject = &subject_named(text.substr(0, relation_at), what);

    std::string bound = text.substr(bound_at);
    if (threshold.subject->unit == Unit::time) {
        // Latency is shown in milliseconds and a bare duration means seconds, so either guess could be wrong.
        if (std::isdigit(static_cast<unsigned char>(bound.back())) != 0) {
            throw Error(what + " gives its time no unit", "add one, such as 20ms or 2s");
        }
        threshold.bound = to_milliseconds(text::parse_duration(bound, what));
    } else if (threshold.subject->unit == Unit::tally && remove_ending(bound, "%")) {
        threshold.percentage = true;
        threshold.bound = text::parse_number(bound, what, 0, 100) / 100;
    } else {
        if (threshold.subject->unit == Unit::rate) remove_ending(bound, "/s");
        threshold.bound = text::parse_number(bound, what);
    }
    return threshold;
}

std::string measured_text(const std::string& text, double value) {
    try {
        const Threshold threshold = parse_threshold(text);
        if (threshold.percentage) return percent(value);
        if (threshold.subject->unit == Unit::time) return milliseconds(value);
        return figure(value) + (threshold.subject->unit == Unit::rate ? "/s" : "");
    } catch (const Error&) {
        // A saved result may hold a threshold that only a later version knows.
        return figure(value);
    }
}

} // namespace

void validate_requirements(const std::vector<std::string>& thresholds) {
    for (const std::string& text : thresholds) parse_threshold(text);
}

std::vector<Requirement> judge(const std::vector<std::string>& thresholds, const Report& report) {
    std::vector<Requirement> judged;
    for (const std::string& text : thresholds) {
        const Threshold threshold = parse_threshold(text);
        const Measured value = threshold.measure(report);
        judged.push_back({.text = text, .measured = value, .met = value && threshold.allows(*value)});
    }
    return judged;
}

std::string describe(const Requirement& requirement) {
    return fmt::format("{} {}: it was {}", requirement.text, requirement.met ? "met" : "MISSED",
                       requirement.measured ? measured_text(requirement.text, *requirement.measured) : "not measured");
}

} // namespace stampede::report
