// The values in a script: numbers, $names, and C's integer operators.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/json.hpp"

namespace tracefab::script {

/// A step cannot be done. Before the run that is bad input; during it, a failure.
struct StepError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A value was needed before the run, but depends on a variable.
struct NotYetKnown : std::exception {};

/// The values of one CPU's variables. Before the run there are none.
using Variables = std::span<const std::uint64_t>;

/// Throws InputError unless the text can follow a $.
const std::string& checked_name(const std::string& name, const Place& place);

/// What names mean in a procedure, or outside any.
class Scope {
public:
    /// Something that was written, and the scope that the names in it belong to.
    struct Binding {
        const Json* value;
        const Scope* scope;
    };

    Scope() = default;
    explicit Scope(Scope* outermost) : outermost_(outermost) {}

    void bind(const std::string& name, Binding binding) { bindings_.insert_or_assign(name, binding); }
    /// Returns its index. A CPU's variables are the same in all of its scopes.
    std::size_t declare_variable(const Json& name);
    std::size_t variable_count() const { return variables_.size(); }

    std::optional<Binding> find(const std::string& name) const;
    /// Throws InputError if there is none.
    std::size_t variable(const std::string& name, const Place& place) const;
    /// The value itself; or, if it is just the $name of a constant or parameter, what that stands for.
    Binding follow(const Json& value) const;

private:
    Scope* outermost_ = nullptr;
    std::map<std::string, Binding> bindings_;
    std::vector<std::string> variables_;
};

/// Unsigned, and wraps at 64 bits.
class Expression {
public:
    Expression() : Expression(0) {}
    explicit Expression(std::uint64_t number) : terms_{{Term::Kind::Number, number}} {}
    Expression(const Json& value, const Scope& scope);
    /// That of the object's key, or the number if it has no such key.
    static Expression of_key(const Json& object, std::string_view key, const Scope& scope, std::uint64_t otherwise);

    std::uint64_t evaluate(Variables variables) const;
    /// The same, but a StepError unless it fits in that many bytes.
    std::uint64_t evaluate(Variables variables, unsigned bytes) const;

private:
    class Parser;
    struct Term {
        enum class Kind : std::uint8_t { Number, Variable, Operator };

        Kind kind;
        std::uint64_t value;
    };

    std::vector<Term> terms_;  ///< In postfix order.
};

}  // namespace tracefab::script
