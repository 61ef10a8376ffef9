#include "script/limits.hpp"
#include "text/embedded.hpp"
#include "text/files.hpp"

#include <stampede/error.hpp>
#include <stampede/pgbench.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace stampede {
namespace {

struct BuiltinScript {
    std::string_view name;
    /// As pgbench's summary gives it.
    std::string_view title;
};

constexpr auto builtin_scripts = std::to_array<BuiltinScript>({
    {"tpcb-like", "<builtin: TPC-B (sort of)>"},
    {"simple-update", "<builtin: simple update>"},
    {"select-only", "<builtin: select only>"},
});

} // namespace

Script Script::read(const std::string& path, int weight) {
    return {path, text::read_file(path == "-" ? "/dev/stdin" : path, script::max_script_bytes), weight};
}

Script Script::builtin(std::string_view name, int weight) {
    const auto matches = [&](const BuiltinScript& known) { return known.name.starts_with(name); };
    const auto count = std::ranges::count_if(builtin_scripts, matches);
    if (count != 1) {
        throw Error(
            fmt::format("{} built-in script's name starts with \"{:.80}\"", count == 0 ? "no" : "more than one", name),
            "choose tpcb-like, simple-update or select-only");
    }
    const BuiltinScript& found = *std::ranges::find_if(builtin_scripts, matches);
    return {std::string(found.title), std::string(text::embedded(fmt::format("assets/pgbench/{}.sql", found.name))),
            weight, true};
}

std::vector<std::string> Script::builtin_names() {
    std::vector<std::string> names;
    names.reserve(builtin_scripts.size());
    for (const BuiltinScript& known : builtin_scripts) names.emplace_back(known.name);
    return names;
}

} // namespace stampede
