#include "text/embedded.hpp"
#include "text/files.hpp"
#include "text/sql_lexer.hpp"

#include <stampede/error.hpp>
#include <stampede/session.hpp>
#include <stampede/sql_file.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace stampede {
namespace {

using text::SqlToken;

SqlToken take_token(std::string_view& sql) {
    const SqlToken token = text::first_token(sql);
    sql.remove_prefix(token.text.size());
    return token;
}

/// The name in `-- name: write`, or nothing for any other comment.
std::optional<std::string> section_named_by(std::string_view comment) {
    if (!comment.starts_with("--")) return std::nullopt;
    const std::string words = boost::to_lower_copy(std::string(comment.substr(2)));
    const std::size_t colon = words.find(':');
    if (colon == std::string::npos || boost::trim_copy(words.substr(0, colon)) != "name") return std::nullopt;
    return boost::trim_copy(words.substr(colon + 1));
}

std::string_view without_prepare(std::string_view statement) {
    std::string_view rest = statement;
    bool prepares = false;
    while (!rest.empty()) {
        const SqlToken token = take_token(rest);
        if (token.blank()) continue;
        if (prepares && token.is("as")) return rest;
        prepares = prepares || token.is("prepare");
        if (!prepares || token.text == ";") break;
    }
    return statement;
}

std::string with_variables(std::string_view sql, const SqlVariables& variables) {
    std::string filled;
    while (!sql.empty()) {
        const SqlToken token = take_token(sql);
        if (token.text == ":" && !sql.empty()) {
            const std::string_view written = text::first_token(sql).text;
            const bool quoted = written.size() > 2 && (written[0] == '\'' || written[0] == '"');
            const auto found = variables.find(quoted ? written.substr(1, written.size() - 2) : written);
            if (found != variables.end()) {
                const auto quote = written[0] == '"' ? quote_identifier : quote_literal;
                filled += quoted ? quote(found->second) : found->second;
                sql.remove_prefix(written.size());
                continue;
            }
        }
        filled += token.text;
    }
    return filled;
}

} // namespace

SqlFile::SqlFile(std::string_view text, std::string origin)
    : text_(text::plain_text(text, origin)), origin_(std::move(origin)), sections_(1) {
    std::string_view rest = text_;
    const auto refuse = [&](std::string_view where, const std::string& cause) {
        const auto line = 1 + std::count(text_.c_str(), &where.front(), '\n');
        throw Error(fmt::format("{}:{}: {}", origin_, line, cause));
    };
    bool line_start = true;
    while (!rest.empty()) {
        const SqlToken token = take_token(rest);
        if (!token.closed) refuse(token.text, "this quote or comment is never closed");
        const auto name = line_start ? section_named_by(token.text) : std::nullopt;
        if (name) {
            if (has(*name)) refuse(token.text, fmt::format("the section name \"{}\" is empty or repeated", *name));
            if (sections_.size() > 1000) refuse(token.text, "a file may have at most 1,000 sections");
            sections_.emplace_back(*name, "");
        } else if (line_start && token.text == "\\") {
            rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
        } else {
            sections_.back().second += token.text;
        }
        line_start = token.kind == SqlToken::Kind::space && (line_start || token.text.find('\n') != std::string::npos);
    }
}

SqlFile SqlFile::read(const std::string& path) { return {text::read_file(path, text::largest_sql_file), path}; }

SqlFile SqlFile::builtin(std::string_view path) {
    const std::string origin = fmt::format("sql/{}", path);
    return {text::embedded(origin), origin};
}

std::vector<std::string> SqlFile::builtin_paths(std::string_view folder) {
    const std::string prefix = fmt::format("sql/{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/");
    std::vector<std::string> paths;
    for (const text::EmbeddedFile& file : text::embedded_files()) {
        if (file.path.starts_with(prefix)) paths.emplace_back(file.path.substr(4));
    }
    return paths;
}

std::vector<std::string> SqlFile::section_names() const {
    std::vector<std::string> names;
    for (const auto& [name, body] : sections_) {
        if (!name.empty()) names.push_back(name);
    }
    return names;
}

bool SqlFile::has(std::string_view section) const {
    return std::ranges::any_of(sections_, [section](const auto& entry) { return entry.first == section; });
}

std::string SqlFile::section(std::string_view name, const SqlVariables& variables) const {
    for (const auto& [section_name, body] : sections_) {
        if (section_name == name) return boost::trim_copy(with_variables(without_prepare(body), variables));
    }
    throw Error(fmt::format("{} has no section \"{}\"", origin_, name), fmt::format("add a line `-- name: {}`", name));
}

std::vector<std::string> SqlFile::statements(std::string_view name, const SqlVariables& variables) const {
    const std::string sql = section(name, variables);
    std::vector<std::string> statements;
    for (const std::string_view statement : text::split_statements(sql)) {
        statements.push_back(boost::trim_copy(std::string(without_prepare(statement))));
    }
    return statements;
}

} // namespace stampede
