#pragma once

#include "script/prng.hpp"
#include "script/variables.hpp"

#include <functional>

namespace stampede::script {

enum class Op : std::uint8_t {
    constant,
    variable,

    // These may skip the next `operand` steps.
    skip,
    skip_unless,
    and_then,
    or_else,

    // These replace the top value, which may be NULL.
    expect_boolean,
    is,
    debug,

    // The rest replace `operand` values with one, which is NULL if any of them is.
    add,
    subtract,
    multiply,
    divide,
    modulo,
    equal,
    unequal,
    less,
    at_most,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    negation,
    abs,
    to_int,
    to_double,
    exp,
    ln,
    sqrt,
    pow,
    pi,
    least,
    greatest,
    hash_fnv1a,
    hash_murmur2,
    permute,
    random,
    random_exponential,
    random_gaussian,
    random_zipfian,
};

struct Step {
    Op op = Op::constant;
    /// A slot, a number of steps or a number of arguments.
    std::uint32_t operand = 0;
    Value constant{};
};

/// Steps for a stack machine, so that no length of expression makes its evaluation recurse.
using Expression = std::vector<Step>;

/// Compiles what follows `\set name`, `\if` or `\elif`. Throws `Error`.
Expression parse_expression(std::string_view text, Names& names);

/// What one client carries from each transaction to the next.
struct Memory {
    std::vector<Variable> variables;
    Prng prng;
};

/// Evaluates expressions on one thread.
class Evaluator {
public:
    /// `on_debug` hears each argument of `debug()`.
    Evaluator(const Names& names, std::function<void(Value)> on_debug)
        : names_(&names), on_debug_(std::move(on_debug)) {}

    /// Throws `Error`.
    Value operator()(const Expression& expression, Memory& memory);

private:
    const Names* names_;
    std::function<void(Value)> on_debug_;
    std::vector<Value> stack_;
};

} // namespace stampede::script
