#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stampede {

/// Values for psql's variables. `:name` becomes the value itself, `:'name'` a string and `:"name"` an identifier.
using SqlVariables = std::map<std::string, std::string, std::less<>>;

/// A file of SQL that runs in psql as it stands, and that a program reads in sections.
///
/// A line `-- name: write` starts the section `write`. Within a section, lines that start with a backslash are for
/// psql alone, and a leading `PREPARE name(types) AS` is dropped, so that the rest can become a `Statement`.
class SqlFile {
public:
    /// `origin` names the file in messages. Throws `Error` for an unclosed quote or a repeated section.
    SqlFile(std::string_view text, std::string origin);
    /// A user's file, of at most 16 MB.
    static SqlFile read(const std::string& path);
    /// A file that ships in the library, by its path under sql/.
    static SqlFile builtin(std::string_view path);
    /// The paths of the shipped files under a folder of sql/, in order.
    static std::vector<std::string> builtin_paths(std::string_view folder);

    /// What names it in messages.
    [[nodiscard]] const std::string& origin() const { return origin_; }
    /// The whole file, for psql.
    [[nodiscard]] const std::string& text() const { return text_; }
    /// In the order of the file, in lower case.
    [[nodiscard]] std::vector<std::string> section_names() const;
    /// Whether there is a section of this name.
    [[nodiscard]] bool has(std::string_view section) const;

    /// A section with its variables filled in; others stay as they are. Throws `Error` if there is no such section.
    /// The section `""` is what stands before the first name.
    [[nodiscard]] std::string section(std::string_view name, const SqlVariables& variables = {}) const;
    /// The same, cut into single statements.
    [[nodiscard]] std::vector<std::string> statements(std::string_view name, const SqlVariables& variables = {}) const;

private:
    std::string text_;
    std::string origin_;
    std::vector<std::pair<std::string, std::string>> sections_;
};

} // namespace stampede
