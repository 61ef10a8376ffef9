#include "report/progress.hpp"

#include "report/format.hpp"

#include <stampede/units.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stampede::report {
namespace {

std::string clock_text(double span_s) {
    const auto total = std::llround(std::min(span_s, 1e9));
    if (total < 100) return fmt::format("{} s", total);
    if (total < 6000) return fmt::format("{}m{:02}s", total / 60, total % 60);
    return fmt::format("{}h{:02}m", total / 3600, total / 60 % 60);
}

std::string time_left(const ProgressLine& line) {
    const double done = std::min(line.done.value_or(0), 1.0);
    return done > 0 ? clock_text(line.elapsed_s * (1 - done) / done) + " left" : "";
}

} // namespace

ProgressLine progress_line(const Progress& progress) {
    const Sample& sample = progress.sample;
    const auto rate = [&](std::int64_t count) {
        return text::format_rounded(sample.length_s > 0 ? static_cast<double>(count) / sample.length_s : 0);
    };
    const bool batched = sample.views > sample.transactions.committed;
    return {.name = progress.name,
            .elapsed_s = sample.start_s + sample.length_s,
            .done = progress.done,
            .figures = {batched ? rate(sample.views) + " views/s" : rate(sample.transactions.committed) + " tx/s",
                        sample.latency_ms.samples > 0 ? "p99 " + milliseconds(sample.latency_ms.p99) : "no commits",
                        counted(progress.total.failed + progress.total.unknown, "error"),
                        counted(sample.connections, "conn")}};
}

std::string ProgressLine::plain() const {
    return printable(name) + ": " + joined({clock_text(elapsed_s), time_left(*this), joined(figures)});
}

std::string ProgressLine::fitted(std::size_t width, bool colour) const {
    constexpr std::size_t shortest_bar = 5;
    constexpr std::size_t longest_bar = 24;
    const std::string label{first_characters(printable(name), figures.empty() ? width / 2 : width / 4)};
    const std::string left = time_left(*this);
    std::string tail = left.empty() ? clock_text(elapsed_s) : left;
    for (const std::string& text : figures) {
        // The rate matters more than the bar, and the bar more than the other figures.
        const std::size_t for_bar = done && &text != figures.data() ? shortest_bar + 3 : 0;
        if (characters(label) + characters(tail) + characters(text) + for_bar + 3 > width) break;
        tail += "  " + text;
    }
    const std::size_t used = characters(label) + characters(tail) + 4;
    if (!done || used + shortest_bar > width) return std::string{first_characters(label + " " + tail, width)};

    const std::size_t length = std::min(width - used, longest_bar);
    const auto filled = static_cast<std::size_t>(std::clamp(*done, 0.0, 1.0) * static_cast<double>(length));
    return fmt::format("{} [{}{}{}{}] {}", label, colour ? "\x1b[36m" : "", std::string(filled, '#'),
                       colour ? "\x1b[0m" : "", std::string(length - filled, '.'), tail);
}

} // namespace stampede::report
