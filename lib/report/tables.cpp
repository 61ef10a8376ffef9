#include "report/format.hpp"
#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede::report {

std::vector<std::size_t> Table::used_columns() const {
    std::vector<std::size_t> used;
    for (std::size_t column = 0; !rows.empty() && column < rows.front().size(); ++column) {
        if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].text.empty(); }))
            used.push_back(column);
    }
    return used;
}

Table breakdown(const Report& run, const std::string& run_label) {
    Table table;
    const auto add = [&](const char* kind, const std::vector<Figures>& list, bool shares_the_run) {
        const auto total = static_cast<double>(run.transactions.attempted);
        for (const Figures& figures : list) {
            const Transactions& own = figures.transactions;
            const Latency& latency = figures.latency_ms;
            const bool has_share = shares_the_run && total > 0;
            table.rows.push_back({{"run", run_label, false},
                                  {"", fmt::format("{} {}", kind, figures.name), false},
                                  {"share", has_share ? percent(static_cast<double>(own.attempted) / total) : ""},
                                  {"committed", whole(own.committed)},
                                  {"tx/s", figure(own.per_second)},
                                  {"p50", time_of(latency, latency.p50)},
                                  {"p99", time_of(latency, latency.p99)},
                                  {"max", time_of(latency, latency.max)},
                                  {"failed", own.failed > 0 ? whole(own.failed) : ""},
                                  {"unknown", own.unknown > 0 ? whole(own.unknown) : ""},
                                  {"errors", errors_text(figures.errors), false}});
        }
    };
    // A lone part is the run itself.
    if (run.parts.size() > 1) add("part", run.parts, true);
    add("server", run.servers, true);
    add("group", run.groups, false);
    return table;
}

} // namespace stampede::report
