#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace stampede::text {

/// As much of SQL's lexical structure as it takes to tell code from quotes and comments.
struct SqlToken {
    enum class Kind : std::uint8_t {
        space,
        comment, ///< `--` up to the end of the line, or a nested `/* */`
        quoted,  ///< `'…'`, `E'…'`, `"…"` or `$tag$…$tag$`
        word,    ///< A keyword, a name or digits
        symbol,  ///< `::`, or any other single character
    };

    Kind kind;
    std::string_view text;
    /// False for a quote or comment that runs to the end of the input.
    bool closed = true;

    [[nodiscard]] bool blank() const { return kind == Kind::space || kind == Kind::comment; }
    /// Whether it is this keyword, given in lower case.
    [[nodiscard]] bool is(std::string_view keyword) const;
};

/// The token at the start of `sql`, which is not empty. Assumes `standard_conforming_strings`.
SqlToken first_token(std::string_view sql);

/// Cuts at the semicolons outside quotes, parentheses and `BEGIN ATOMIC` bodies, and drops what is blank.
std::vector<std::string_view> split_statements(std::string_view sql);

} // namespace stampede::text
