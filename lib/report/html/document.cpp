#include "report/html/document.hpp"

#include "report/format.hpp"
#include "text/embedded.hpp"

#include <fmt/core.h>

namespace stampede::report {
namespace {

// The largest piece that can still go in is a chart, well under the 300 kB that this leaves.
constexpr std::size_t page_budget = 1'700'000;
// So that one huge table does not crowd out the charts after it.
constexpr std::size_t most_rows = 1000;

std::string_view class_of(const Cell& cell) {
    if (cell.numeric) return "number";
    if (cell.heading != "verdict") return {};
    if (cell.text == "pass" || cell.text == "better") return "good";
    if (cell.text == "fail" || cell.text == "worse") return "bad";
    return cell.text == "inconclusive" || cell.text.ends_with("to tell") ? "doubt" : "";
}

} // namespace

std::string escaped(std::string_view text) {
    const std::string line = printable(text);
    const std::string_view shown = first_characters(line, 2000);
    std::string html;
    for (const char byte : shown) {
        switch (byte) {
        case '&': html += "&amp;"; break;
        case '<': html += "&lt;"; break;
        case '>': html += "&gt;"; break;
        case '"': html += "&quot;"; break;
        case '\'': html += "&#39;"; break;
        default: html += byte;
        }
    }
    return shown.size() < line.size() ? html + "…" : html;
}

Document::Document(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                        "<meta http-equiv=\"Content-Security-Policy\" "
                        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                        "<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n<main>\n",
                        escaped(title), text::embedded("assets/report.css"))) {}

bool Document::full() const { return html_.size() > page_budget; }

void Document::element(std::string_view tag, std::string_view text, std::string_view css_class) {
    if (full()) return;
    const std::string attribute = css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class);
    html_ += fmt::format("<{0}{1}>{2}</{0}>", tag, attribute, escaped(text));
}

void Document::table(const Table& table) {
    if (table.rows.empty() || full()) return;
    const std::vector<std::size_t> columns = table.used_columns();
    if (!table.title.empty()) element("h3", table.title);
    markup("<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
    for (const std::size_t column : columns) {
        const Cell& top = table.rows.front()[column];
        element("th", top.heading, top.numeric ? "number" : "");
    }
    markup("</tr></thead>\n<tbody>\n");
    std::size_t shown = 0;
    for (; shown < std::min(table.rows.size(), most_rows) && !full(); ++shown) {
        markup("<tr>");
        for (const std::size_t column : columns) {
            const Cell& cell = table.rows[shown][column];
            element("td", cell.text.empty() ? "–" : cell.text, class_of(cell));
        }
        markup("</tr>\n");
    }
    markup("</tbody></table></div>\n");
    if (shown < table.rows.size())
        element("p", fmt::format("{} more are in the JSON.", table.rows.size() - shown), "aside");
}

void Document::facts(const std::vector<Fact>& facts) {
    if (facts.empty() || full()) return;
    markup("<dl>\n");
    std::string_view label;
    std::size_t under_label = 0;
    for (const Fact& fact : facts) {
        if (full()) break;
        if (fact.label != label) {
            element("dt", fact.label);
            under_label = 0;
        }
        label = fact.label;
        if (++under_label <= most_rows) element("dd", fact.text, fact.weight == Weight::warning ? "warning" : "");
        if (under_label == most_rows + 1) element("dd", "More are in the JSON.", "aside");
    }
    markup("\n</dl>\n");
}

std::string Document::finish() && {
    if (full()) markup("<p class=\"aside\">The page stops here, to stay under 2 MB. The JSON has the rest.</p>\n");
    markup("</main>\n</body>\n</html>\n");
    return std::move(html_);
}

} // namespace stampede::report
