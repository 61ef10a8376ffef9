#include "script/result_store.hpp"

#include <fmt/core.h>

namespace stampede::script {

void ResultStore::store(const Command& command, std::span<const Rows> results, const Names& names, Memory& memory) {
    if (command.store == Command::Store::gset) {
        const int count = results.empty() ? 0 : results.back().size();
        if (count != 1) {
            throw Error(fmt::format("\\gset expected one row, got {}", count), "\\aset takes any number of rows");
        }
        results = results.last(1);
    }
    std::size_t place = 0;
    for (const Rows& rows : results) {
        if (rows.empty()) continue;
        const Row last = rows[rows.size() - 1];
        for (int column = 0; column < rows.columns(); ++column) {
            if (const auto slot = slot_of(place++, rows.column_name(column), command, names)) {
                memory.variables[*slot].set_text(last.get<std::optional<std::string_view>>(column).value_or(""));
            }
        }
    }
}

std::optional<Slot> ResultStore::slot_of(std::size_t place, std::string_view name, const Command& command,
                                         const Names& names) {
    if (place < columns_.size() && columns_[place].name == name) return columns_[place].slot;
    const std::string variable = command.prefix + std::string(name);
    if (!valid_name(variable)) {
        throw Error(fmt::format("cannot store a column in the invalid variable name \"{}\"", variable),
                    "name the column with AS");
    }
    columns_.resize(place);
    columns_.push_back({std::string(name), names.find(variable)});
    used_ = used_ || columns_.back().slot.has_value();
    return columns_.back().slot;
}

} // namespace stampede::script
