#include "report/json/fields.hpp"

#include <stampede/formats.hpp>

#include <nlohmann/json.hpp>

namespace stampede {
namespace {

using OrderedJson = nlohmann::ordered_json;

class JsonWriter {
public:
    OrderedJson object = OrderedJson::object();

    void operator()(const char* key, const auto& field) { object[key] = encode(field); }
    void required(const char* key, const auto& field) { (*this)(key, field); }
    void measured(const char* key, double field, bool known = true) { object[key] = known ? encode(field) : nullptr; }

    template <class T>
    void unless_empty(const char* key, const T& field) {
        if (field != T{}) (*this)(key, field);
    }

private:
    template <class T>
    static OrderedJson encode(const T& value) {
        if constexpr (std::is_enum_v<T>) {
            return to_string(value);
        } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
            return value;
        } else {
            JsonWriter inner;
            report::fields(inner, value);
            return std::move(inner.object);
        }
    }

    template <class T>
    static OrderedJson encode(const std::optional<T>& value) {
        return value ? encode(*value) : nullptr;
    }

    template <class T>
    static OrderedJson encode(const std::vector<T>& values) {
        OrderedJson array = OrderedJson::array();
        for (const T& value : values) array.push_back(encode(value));
        return array;
    }

    template <class T>
    static OrderedJson encode(const std::map<std::string, T>& values) {
        JsonWriter inner;
        for (const auto& [key, value] : values) inner.object[key] = encode(value);
        return std::move(inner.object);
    }
};

} // namespace

std::string to_json(const Results& results) {
    JsonWriter writer;
    writer("format", report::json_format);
    report::fields(writer, results);
    // A server's messages come in its own encoding, and one bad byte must not cost the whole result.
    return writer.object.dump(1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

} // namespace stampede
