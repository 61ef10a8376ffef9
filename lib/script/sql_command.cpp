#include "script/command.hpp"
#include "script/limits.hpp"
#include "text/sql_lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede::script {
namespace {

using text::SqlToken;

/// What a statement does to a transaction block, by its first words. A variable there could stand for anything.
Command::Block effect_on_block(std::string_view sql) {
    std::vector<SqlToken> words;
    while (!sql.empty() && words.size() < 3) {
        const SqlToken token = text::first_token(sql);
        if (!token.blank()) words.push_back(token);
        sql.remove_prefix(token.text.size());
    }
    if (words.empty()) return Command::Block::stays;
    const SqlToken& first = words.front();
    if (first.is("begin") || first.is("start")) return Command::Block::begins;
    const bool to_savepoint = std::ranges::any_of(words, [](const SqlToken& word) { return word.is("to"); });
    const bool may_end = first.is("commit") || first.is("end") || first.is("abort") || first.is("prepare") ||
                         (first.is("rollback") && !to_savepoint) || first.text == ":";
    return may_end ? Command::Block::may_end : Command::Block::stays;
}

/// pgbench looks for `:name` everywhere, in quotes and comments too, and passes over only `::`.
Template find_variables(std::string_view sql, Names& names) {
    Template found;
    std::size_t copied = 0;
    std::size_t token_end = 0;
    bool quoted = false;
    for (std::size_t colon = sql.find(':'); colon != std::string_view::npos;) {
        const std::string_view name = sql.substr(colon + 1, name_length(sql.substr(colon + 1)));
        if (valid_name(name)) {
            if (found.holes.size() == max_parameters) {
                throw Error(fmt::format("more than the limit of {} uses of variables in a statement", max_parameters));
            }
            while (token_end <= colon) {
                const SqlToken token = text::first_token(sql.substr(token_end));
                token_end += token.text.size();
                quoted = token.kind != SqlToken::Kind::symbol;
            }
            found.tail = sql.substr(copied, colon - copied);
            found.add_hole(names.slot(name), quoted);
            copied = colon + 1 + name.size();
        }
        colon = sql.find(':', sql.find_first_not_of(':', colon));
    }
    found.tail = sql.substr(copied);
    return found;
}

Sql with_parameters(const Template& sql) {
    std::string text;
    int number = 0;
    for (const Template::Hole& hole : sql.holes) text += fmt::format("{}${}", hole.before, ++number);
    return Sql{text + sql.tail};
}

} // namespace

Command take_sql(std::string_view& rest, Names& names) {
    Command command;
    text::SqlNesting nesting;
    std::string sql;
    while (!rest.empty()) {
        if (rest.starts_with("\\;") || rest.starts_with("\\:")) {
            if (rest[1] == ';' && !nesting.nested()) command.compound = true;
            sql += rest[1];
            rest.remove_prefix(2);
            continue;
        }
        if (rest.starts_with('\\')) break;
        const SqlToken token = text::first_token(rest);
        if (!token.closed) {
            throw Error(fmt::format("the {} that starts with {:.20} is not closed",
                                    token.kind == SqlToken::Kind::comment ? "comment" : "quote",
                                    token.text.substr(0, token.text.find('\n'))));
        }
        sql += token.text;
        rest.remove_prefix(token.text.size());
        if (token.text == ";" && !nesting.nested()) break;
        nesting.add(token);
    }
    if (nesting.in_parentheses()) throw Error("a parenthesis in this statement is not closed");

    command.label = sql.substr(0, std::min<std::size_t>(sql.find_first_of("\r\n"), 127));
    command.block = command.compound ? Command::Block::may_end : effect_on_block(sql);
    command.text = find_variables(sql, names);
    command.parameterised = with_parameters(command.text);
    return command;
}

} // namespace stampede::script
