#pragma once

#include "report/page.hpp"

namespace stampede::report {

/// Any text, as the content of an element or of a quoted attribute. Text past 2,000 characters is cut.
std::string escaped(std::string_view text);

/// A page under construction. Once it is `full` it takes no more content, which keeps it under 2 MB.
class Document {
public:
    explicit Document(std::string_view title);

    [[nodiscard]] bool full() const;
    /// Adds markup of our own, in which any user's text is already `escaped`. Closing tags go in even when it is full.
    void markup(std::string_view html) { html_ += html; }
    /// `<tag>text</tag>`.
    void element(std::string_view tag, std::string_view text, std::string_view css_class = {});
    void table(const Table& table);
    void facts(const std::vector<Fact>& facts);

    [[nodiscard]] std::string finish() &&;

private:
    std::string html_;
};

} // namespace stampede::report
