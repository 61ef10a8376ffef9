#include "script/program.hpp"

#include "script/limits.hpp"
#include "text/files.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede::script {
namespace {

bool always_waits(const Command& command) {
    return command.store != Command::Store::nothing || command.kind == Command::Kind::sleep ||
           command.kind == Command::Kind::shell || command.kind == Command::Kind::setshell;
}

} // namespace

Program::Program(const PgbenchOptions& options) {
    if (options.scripts.size() > max_scripts)
        throw Error(fmt::format("more than the limit of {} scripts", max_scripts));
    for (const auto& [name, value] : options.variables) require_valid_name(name);
    for (const Script& source : options.scripts) {
        if (source.weight < 0) throw Error(fmt::format("{} has a negative weight", source.name));
        if (source.text.size() > max_script_bytes) {
            throw Error(fmt::format("{} is larger than the limit of {} MB", source.name, max_script_bytes >> 20));
        }
        auto commands = parse_script(text::plain_text(source.text, source.name), source.name, names);
        const bool may_wait = std::ranges::any_of(commands, always_waits);
        scripts.push_back({source.name, source.weight, std::move(commands), may_wait});
        total_weight += source.weight;
    }
    if (total_weight == 0) throw Error("every script has a weight of zero", "give at least one a weight of 1 or more");
    warnings = check_scripts(*this, options);
}

std::size_t Program::choose(Prng& prng) const {
    if (scripts.size() == 1) return 0;
    auto ticket = static_cast<std::int64_t>(prng.up_to(static_cast<std::uint64_t>(total_weight - 1)));
    std::size_t index = 0;
    while (ticket >= scripts[index].weight) ticket -= scripts[index++].weight;
    return index;
}

void PipelineRules::admit(const Command& command) {
    if (open_ && command.store != Command::Store::nothing) {
        throw Error("\\gset and \\aset are not allowed in pipeline mode", "move this statement out of the pipeline");
    }
    if (command.kind == Command::Kind::start_pipeline) {
        if (open_) throw Error("already in pipeline mode", "end the first pipeline with \\endpipeline");
        open_ = true;
    } else if (command.kind == Command::Kind::sync_pipeline || command.kind == Command::Kind::end_pipeline) {
        if (!open_) throw Error("not in pipeline mode", "start one with \\startpipeline");
        open_ = command.kind == Command::Kind::sync_pipeline;
    }
}

void PipelineRules::admit_end() const {
    if (open_) throw Error("end of script reached with pipeline open", "end it with \\endpipeline");
}

void PipelineRules::require_support(Protocol protocol, bool pipelined) {
    if (protocol != Protocol::simple || pipelined) return;
    throw Error("cannot use pipeline mode with the simple query protocol", "add -M prepared or -M extended");
}

} // namespace stampede::script
