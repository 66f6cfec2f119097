#include "software/script/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "config/quantities.hpp"
#include "text/names.hpp"

namespace tracefab::script {
namespace {

/// Also how many names may stand for each other in a row, which is what stops one that stands for itself.
constexpr std::size_t most_operands = 200;
constexpr std::uint64_t all_ones = ~0ULL;

struct Operator {
    std::string_view symbol;
    unsigned precedence;
    std::uint64_t (*apply)(std::uint64_t, std::uint64_t);
};

std::uint64_t quotient(std::uint64_t left, std::uint64_t right) {
    if (right == 0) {
        throw StepError("this divides by zero");
    }
    return left / right;
}

using Word = std::uint64_t;
constexpr std::array<Operator, 9> operators{{
    {"|", 0, [](Word left, Word right) { return left | right; }},
    {"^", 1, [](Word left, Word right) { return left ^ right; }},
    {"&", 2, [](Word left, Word right) { return left & right; }},
    {"<<", 3, [](Word left, Word right) { return right < 64 ? left << right : 0; }},
    {">>", 3, [](Word left, Word right) { return right < 64 ? left >> right : 0; }},
    {"+", 4, [](Word left, Word right) { return left + right; }},
    {"-", 4, [](Word left, Word right) { return left - right; }},
    {"*", 5, [](Word left, Word right) { return left * right; }},
    {"/", 5, quotient},
}};

/// An operator of one operand, as one of two with a fixed right side.
struct Prefix {
    std::string_view symbol;
    std::string_view as_operator;
    std::uint64_t right;
};
constexpr std::array<Prefix, 4> prefixes{
    {{"~", "^", all_ones}, {"-", "*", all_ones}, {"low", "&", 0xFFFF'FFFF}, {"high", ">>", 32}}};

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

}  // namespace

const std::string& checked_name(const std::string& name, const Place& place) {
    if (name.empty() || !std::ranges::all_of(name, is_name_letter)) {
        throw place.error(in_quotes(name) + " is no name; use letters, digits and _, and put $ only where it is used");
    }
    return name;
}

std::size_t Scope::declare_variable(const Json& name) {
    if (find(checked_name(name.string(), name.place()))) {
        throw name.error(in_quotes(name.string()) + " is a constant or a parameter; give the variable another name");
    }
    std::vector<std::string>& names = (outermost_ != nullptr ? outermost_ : this)->variables_;
    const std::size_t index = std::ranges::find(names, name.string()) - names.begin();
    if (index == names.size()) {
        names.push_back(name.string());
    }
    return index;
}

std::optional<Scope::Binding> Scope::find(const std::string& name) const {
    if (const auto found = bindings_.find(name); found != bindings_.end()) {
        return found->second;
    }
    return outermost_ != nullptr ? outermost_->find(name) : std::nullopt;
}

std::size_t Scope::variable(const std::string& name, const Place& place) const {
    const Scope& outermost = outermost_ != nullptr ? *outermost_ : *this;
    if (const auto found = std::ranges::find(outermost.variables_, name); found != outermost.variables_.end()) {
        return found - outermost.variables_.begin();
    }
    Names known(outermost.variables_.begin(), outermost.variables_.end());
    for (const Scope* scope = this; scope != nullptr; scope = scope->outermost_) {
        for (const auto& [bound, binding] : scope->bindings_) {
            known.push_back(bound);
        }
    }
    throw place.error(unknown_name("constant or variable", name, known));
}

Scope::Binding Scope::follow(const Json& value) const {
    Binding binding{&value, this};
    for (std::size_t count = 0; count < most_operands; ++count) {
        const std::string& text = binding.value->scalar();
        const std::optional<Binding> next = text.starts_with('$') ? binding.scope->find(text.substr(1)) : std::nullopt;
        if (!next) {
            return binding;
        }
        binding = *next;
    }
    throw value.error("this name stands for itself; give it a value");
}

class Expression::Parser {
public:
    Parser(Scope::Binding binding, std::vector<Term>& terms, std::size_t& operands)
        : binding_(binding), rest_(binding.value->scalar()), terms_(terms), operands_(operands) {}

    void parse_all() {
        if (binding_.value->kind() != Json::Kind::String) {
            terms_.push_back({Term::Kind::Number, parse_count(*binding_.value)});
            return;
        }
        parse_operations(0);
        if (!rest_.empty()) {
            throw expected("an operator, one of | ^ & << >> + - * /");
        }
    }

private:
    InputError expected(std::string_view what) const {
        return binding_.value->error(fmt::format("{} of {}, write {}",
                                                 rest_.empty() ? "at the end" : "at " + in_quotes(rest_),
                                                 in_quotes(binding_.value->scalar()), what));
    }
    void skip_spaces() { rest_ = trimmed(rest_); }
    bool accept(std::string_view symbol) {
        skip_spaces();
        const bool is_there = rest_.starts_with(symbol);
        rest_.remove_prefix(is_there ? symbol.size() : 0);
        return is_there;
    }
    std::string take_word() {
        std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_name_letter));
        rest_.remove_prefix(word.size());
        return word;
    }
    void emit(std::string_view symbol) {
        const auto* found = std::ranges::find(operators, symbol, &Operator::symbol);
        terms_.push_back({Term::Kind::Operator, static_cast<std::uint64_t>(found - operators.begin())});
    }

    void parse_operations(unsigned least_precedence) {
        parse_operand();
        const auto is_next = [&](const Operator& each) {
            return each.precedence >= least_precedence && accept(each.symbol);
        };
        for (const Operator* next = nullptr; (next = std::ranges::find_if(operators, is_next)) != operators.end();) {
            parse_operations(next->precedence + 1);
            emit(next->symbol);
        }
        skip_spaces();
    }

    void parse_operand() {
        if (++operands_ > most_operands) {
            throw binding_.value->error(
                fmt::format("this value depends on itself, or has more than {} parts; make it simpler", most_operands));
        }
        for (const Prefix& prefix : prefixes) {
            if (accept(prefix.symbol)) {
                parse_operand();
                terms_.push_back({Term::Kind::Number, prefix.right});
                emit(prefix.as_operator);
                return;
            }
        }
        if (accept("(")) {
            parse_operations(0);
            if (!accept(")")) {
                throw expected("the closing )");
            }
        } else if (accept("$")) {
            parse_name();
        } else {
            parse_number();
        }
    }

    void parse_name() {
        const std::string name = take_word();
        if (const std::optional<Scope::Binding> bound = binding_.scope->find(name)) {
            Parser(*bound, terms_, operands_).parse_all();
        } else {
            terms_.push_back({Term::Kind::Variable, binding_.scope->variable(name, binding_.value->place())});
        }
    }

    void parse_number() {
        if (rest_.empty() || std::isdigit(static_cast<unsigned char>(rest_.front())) == 0) {
            throw expected("a number such as 0x1F or 64 KiB, or a $name");
        }
        std::string text = take_word();
        skip_spaces();
        if (const std::string unit = take_word(); !unit.empty()) {
            text += " " + unit;
        }
        terms_.push_back({Term::Kind::Number, parse_size(Json(Json::Kind::String, text, binding_.value->place()))});
    }

    Scope::Binding binding_;
    std::string_view rest_;
    std::vector<Term>& terms_;
    std::size_t& operands_;
};

Expression::Expression(const Json& value, const Scope& scope) {
    std::size_t operands = 0;
    Parser({&value, &scope}, terms_, operands).parse_all();
    if (std::ranges::find(terms_, Term::Kind::Variable, &Term::kind) == terms_.end()) {
        *this = Expression(evaluate({}));
    }
}

Expression Expression::of_key(const Json& object, std::string_view key, const Scope& scope, std::uint64_t otherwise) {
    const Json* value = object.find(key);
    return value != nullptr ? Expression(*value, scope) : Expression(otherwise);
}

std::uint64_t Expression::evaluate(Variables variables) const {
    std::vector<std::uint64_t> stack;
    for (const Term& term : terms_) {
        if (term.kind == Term::Kind::Operator) {
            const std::uint64_t right = stack.back();
            stack.pop_back();
            stack.back() = operators[term.value].apply(stack.back(), right);
        } else if (term.kind == Term::Kind::Number) {
            stack.push_back(term.value);
        } else if (term.value < variables.size()) {
            stack.push_back(variables[term.value]);
        } else {
            throw NotYetKnown();
        }
    }
    return stack.back();
}

std::uint64_t Expression::evaluate(Variables variables, unsigned bytes) const {
    const std::uint64_t value = evaluate(variables);
    if (bytes == sizeof value) {
        return value;
    }
    // Such as ~1, whose upper bits are all ones.
    const std::uint64_t mask = (1ULL << 8 * bytes) - 1;
    if (value > mask && ~value > mask) {
        throw StepError(fmt::format("{:#x} does not fit in {} bits{}", value, 8 * bytes,
                                    bytes == sizeof(std::uint32_t) ? "; take low(...) or high(...) of it" : ""));
    }
    return value & mask;
}

}  // namespace tracefab::script
