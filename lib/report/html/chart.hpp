#pragma once

#include "report/html/document.hpp"
#include "report/html/scale.hpp"

namespace stampede::report {

struct Point {
    double x = 0;
    /// Absent for a gap in a line.
    std::optional<double> y{};
    /// Half an error bar, as a share of `y`.
    double margin = 0;
    /// Written beside it.
    std::string label{};
};

struct Line {
    std::string name{};
    std::vector<Point> points{};
};

/// A stretch of the x axis in which something happened.
struct Mark {
    double from = 0;
    double to = 0;
    std::string label{};
    /// Its label is left out where it would meet another. Other labels move down.
    bool minor = false;
};

enum class ChartStyle : std::uint8_t { lines, lines_and_points, points };

struct Chart {
    std::string title{};
    Axis x{};
    Axis y{};
    ChartStyle style = ChartStyle::lines;
    /// Each has its own colour and its own dashes or shape, so that colour is never the only clue.
    std::vector<Line> lines{};
    std::vector<Mark> marks{};
};

/// More lines than this cannot be told apart, and are left out.
inline constexpr std::size_t most_lines = 8;

/// Adds the chart as inline SVG, unless it has nothing to show.
void draw(Document& document, Chart chart);

} // namespace stampede::report
