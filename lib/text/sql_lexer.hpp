#pragma once

#include <cstdint>
#include <string_view>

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
};

/// The token at the start of `sql`, which is not empty. Assumes `standard_conforming_strings`.
SqlToken first_token(std::string_view sql);

} // namespace stampede::text
