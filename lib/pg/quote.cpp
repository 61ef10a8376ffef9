#include <stampede/error.hpp>
#include <stampede/session.hpp>

// libpq's own escaping needs a connection, which SQL that is put together ahead of time does not have.
namespace stampede {
namespace {

std::string enclose(std::string_view text, char quote, std::string_view doubled) {
    if (text.find('\0') != std::string_view::npos) throw Error("PostgreSQL's names and text cannot hold a NUL byte");
    std::string quoted(1, quote);
    for (const char c : text) quoted.append(doubled.find(c) == std::string_view::npos ? 1 : 2, c);
    return quoted + quote;
}

} // namespace

std::string quote_identifier(std::string_view name) { return enclose(name, '"', "\""); }

std::string quote_literal(std::string_view text) {
    return (text.find('\\') == std::string_view::npos ? "" : " E") + enclose(text, '\'', "'\\");
}

} // namespace stampede
