#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace stampede::script {

/// What an expression yields.
class Value {
public:
    // NOLINTNEXTLINE(performance-enum-size): a value is copied by words, which stalls after a narrower write.
    enum class Type : std::uint64_t { null, boolean, integer, real };

    constexpr Value() = default;
    explicit constexpr Value(bool truth) : bits_(truth ? 1 : 0), type_(Type::boolean) {}
    explicit constexpr Value(std::int64_t number) : bits_(number), type_(Type::integer) {}
    explicit constexpr Value(double number) : bits_(std::bit_cast<std::int64_t>(number)), type_(Type::real) {}

    /// Reads text from `-D` or from a result. Throws `Error` if it is no number, boolean or NULL.
    static Value parse(const std::string& text);

    [[nodiscard]] Type type() const { return type_; }
    [[nodiscard]] bool is_null() const { return type_ == Type::null; }
    [[nodiscard]] bool is_real() const { return type_ == Type::real; }
    [[nodiscard]] std::string_view type_name() const;

    // These convert between integer and double, and throw `Error` for anything else.
    [[nodiscard]] std::int64_t integer() const { return type_ == Type::integer ? bits_ : rounded(); }
    [[nodiscard]] double real() const {
        if (is_real()) return std::bit_cast<double>(bits_);
        if (type_ != Type::integer) refuse_as("double");
        return static_cast<double>(bits_);
    }
    [[nodiscard]] bool boolean() const {
        if (type_ != Type::boolean) refuse_as("boolean");
        return bits_ != 0;
    }

    /// As a condition: zero and NULL are false.
    [[nodiscard]] bool holds() const { return is_real() ? real() != 0 : bits_ != 0; }

    /// Replaces `out` with the form that goes into SQL.
    void write(std::string& out) const;

    bool operator==(const Value&) const = default;

private:
    [[nodiscard]] std::int64_t rounded() const;
    [[noreturn]] void refuse_as(std::string_view wanted) const;

    std::int64_t bits_ = 0;
    Type type_ = Type::null;
};

/// Ignores the case of ASCII letters. `lower` is in lower case.
bool same_word(std::string_view text, std::string_view lower);

} // namespace stampede::script
