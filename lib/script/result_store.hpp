#pragma once

#include "script/command.hpp"

#include <stampede/rows.hpp>

namespace stampede::script {

/// Carries out one command's `\gset` or `\aset`. It remembers the columns, so as to look each name up only once.
class ResultStore {
public:
    /// `results` has one entry for each of the command's statements. Throws `Error`.
    void store(const Command& command, std::span<const Rows> results, const Names& names, Memory& memory);

    /// Whether results have been seen, and no script mentions any variable that they set.
    [[nodiscard]] bool unused() const { return !columns_.empty() && !used_; }

private:
    struct Column {
        std::string name;
        std::optional<Slot> slot;
    };

    /// `place` counts columns over all of the command's results.
    std::optional<Slot> slot_of(std::size_t place, std::string_view name, const Command& command, const Names& names);

    std::vector<Column> columns_;
    bool used_ = false;
};

} // namespace stampede::script
