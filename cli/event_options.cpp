#include "event_options.hpp"

namespace stampede::cli {

EventChoice::EventChoice(Parser& parser, Options& options) : options_(options) {
    parser.section("Faults");
    parser.texts("at", "TIME:ACTION", texts_,
                 "during the load: kill-connections, crash, sql=FILE or shell=COMMAND; repeatable");
}

void EventChoice::schedule(const EventContext& context, const Output& output) const {
    for (const std::string& text : texts_) {
        options_.at.push_back(parse_event(text, context));
        if (const auto equals = text.find('=');
            equals != std::string::npos && text.substr(0, equals).ends_with(":sql")) {
            output.protect(text.substr(equals + 1));
        }
    }
}

} // namespace stampede::cli
