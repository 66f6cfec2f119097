#include "workload/import/tarmac_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "config/quantities.hpp"
#include "files/recording/layout.hpp"

namespace tracefab::imports {
namespace {

constexpr std::uint64_t thousand = 1000;
constexpr std::array<std::string_view, 4> units_of_cycles{"clk", "cyc", "tic", "cs"};
constexpr std::array<std::string_view, 6> units_of_time{"fs", "ps", "ns", "us", "ms", "s"};

bool is_among(const auto& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

bool is_decimal(char letter) {
    return letter >= '0' && letter <= '9';
}

bool lists_instruction(std::string_view word) {
    return word == "IT" || word == "IS" || word == "IF" || word == "ES";
}

std::string_view before_colon(std::string_view word) {
    return word.substr(0, word.find(':'));
}

/// Of a number with up to three decimals.
std::optional<std::uint64_t> thousandths_in(std::string_view number) {
    const std::size_t point = std::min(number.find('.'), number.size());
    const std::optional<std::uint64_t> whole = whole_number<std::uint64_t>(number.substr(0, point));
    const std::optional<std::uint64_t> part =
        point == number.size()
            ? 0
            : whole_number<std::uint64_t>((std::string(number.substr(point + 1)) + "000").substr(0, 3));
    return whole && part && *whole < UINT64_MAX / thousand ? std::optional(*whole * thousand + *part) : std::nullopt;
}

}  // namespace

class TarmacLog::Words {
public:
    explicit Words(std::string_view line) : rest_(line) {}

    /// Empty at the end.
    std::string_view next() {
        const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
        const auto* const start = std::find_if_not(rest_.begin(), rest_.end(), is_blank);
        const auto* const end = std::find_if(start, rest_.end(), is_blank);
        rest_ = {end, rest_.end()};
        return {start, end};
    }

private:
    std::string_view rest_;
};

TarmacLog::TarmacLog(LineReader& lines, std::optional<std::uint64_t> cycle_length) : lines_(lines) {
    constexpr std::uint64_t longest_preamble = 100'000;
    constexpr std::size_t telling_rows = 4096;
    for (LogRow row;
         ahead_.size() < telling_rows && read_instruction(row, ahead_.empty() ? longest_preamble : UINT64_MAX);) {
        ahead_.push_back(row);
    }
    if (ahead_.empty()) {
        throw lines.error_in(1, "this is neither CSV with a column called pc, nor a Tarmac log with an instruction");
    }
    if (cycle_length) {
        cycle_length_ = std::min(*cycle_length, UINT64_MAX / thousand) * thousand;
    } else {
        infer_cycle_length();
    }
}

void TarmacLog::infer_cycle_length() {
    std::map<CpuId, std::uint64_t> latest;
    for (const LogRow& row : ahead_) {
        if (row.cycle) {
            const std::uint64_t before =
                std::exchange(latest.try_emplace(row.cpu, *row.cycle).first->second, *row.cycle);
            cycle_length_ = std::gcd(cycle_length_, std::max(before, *row.cycle) - before);
        }
    }
    // gem5 calls its ticks "clk", and has hundreds in a cycle.
    const bool are_cycles = !is_among(units_of_time, unit_) && cycle_length_ < 100 * thousand;
    if (are_cycles || cycle_length_ == 0) {
        cycle_length_ = thousand;
    } else {
        warnings_.push_back(
            fmt::format("a cycle is taken to be {} {}, which divides every step between the first instructions; "
                        "if it is not, give --cycle-length",
                        static_cast<double>(cycle_length_) / thousand, unit_));
    }
}

bool TarmacLog::read(LogRow& row) {
    if (!ahead_.empty()) {
        row = ahead_.front();
        ahead_.pop_front();
    } else if (!read_instruction(row, UINT64_MAX)) {
        return false;
    }
    if (row.cycle) {
        *row.cycle /= cycle_length_;
    }
    return true;
}

bool TarmacLog::read_instruction(LogRow& row, std::uint64_t last_line) {
    while (const std::optional<std::string_view> line = lines_.next()) {
        if (read_line(*line, row)) {
            return true;
        }
        if (lines_.number() >= last_line) {
            break;
        }
    }
    return false;
}

bool TarmacLog::read_line(std::string_view line, LogRow& row) {
    Words words(line);
    std::string_view kind = words.next();
    const bool has_time = !kind.empty() && is_decimal(kind.front());
    if (has_time) {
        kind = read_time(kind, words);
        const auto is_in_line = [line](std::string_view mark) { return line.find(mark) != std::string_view::npos; };
        if (kind.empty() && std::ranges::any_of(std::array{" IT (", " IS (", " IF (", " ES (", " ES  ("}, is_in_line)) {
            throw lines_.error("the time is no number, or its unit is unknown");
        }
    }
    std::string_view cpu;
    if (!lists_instruction(kind)) {
        cpu = std::exchange(kind, words.next());
    }
    // What a program prints may be in the log too, and has no time.
    if (!lists_instruction(kind) || (!cpu.empty() && !has_time) || !read_fields(kind, words, row)) {
        return false;
    }
    row.cpu = cpu_named(cpu);
    row.cycle = time_;
    row.line = lines_.number();
    return true;
}

std::string_view TarmacLog::read_time(std::string_view word, Words& words) {
    const std::size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
    const std::string_view unit = digits < word.size() ? word.substr(digits) : words.next();
    if (!is_among(units_of_cycles, unit) && !is_among(units_of_time, unit)) {
        if (!lists_instruction(unit)) {
            return {};  // The words of a transfer that go on from the line above.
        }
        time_ = thousandths_in(word);
        return unit;
    }
    if (time_ = thousandths_in(word.substr(0, digits)); !time_) {
        throw lines_.error("the time is no number, or is too large");
    }
    if (unit != unit_ && !unit_.empty()) {
        throw lines_.error(fmt::format("the time is in {}, but those above are in {}", unit, unit_));
    }
    if (unit_.empty()) {
        unit_ = unit;
    }
    return words.next();
}

bool TarmacLog::read_fields(std::string_view kind, Words& words, LogRow& row) const {
    std::string_view bracketed = words.next();
    if (kind == "ES" && !bracketed.empty() && !bracketed.starts_with('(')) {
        return false;  // An exception or a reset.
    }
    const bool has_brackets = bracketed.starts_with('(') && bracketed.ends_with(')');
    bracketed = has_brackets ? bracketed.substr(1, bracketed.size() - 2) : "";
    std::string_view address = before_colon(bracketed);
    std::string_view opcode =
        kind == "ES" ? bracketed.substr(std::min(address.size() + 1, bracketed.size())) : words.next();
    std::string_view state = words.next();
    // A state has at most three letters. Where an opcode comes in its place, the brackets held a serial number.
    if (constexpr std::size_t longest_state = 3; kind != "ES" && state.size() > longest_state) {
        address = before_colon(std::exchange(opcode, std::exchange(state, words.next())));
    }
    if (opcode.starts_with('-')) {
        return false;  // Its fetch failed.
    }
    const std::optional<std::uint64_t> place = whole_number<std::uint64_t>(address, 16);
    const std::optional<std::uint64_t> code = whole_number<std::uint64_t>(opcode, 16);
    if (!has_brackets || !place || !code || *code > UINT32_MAX || state.empty()) {
        throw lines_.error(fmt::format("an {} line needs an address, an opcode and an instruction set", kind));
    }
    row.address = Address{*place};
    row.opcode = static_cast<std::uint32_t>(*code);
    row.is_foreign = state != "O";
    words.next();
    row.is_taken = kind == "IT" || (kind == "ES" && words.next() != "CCFAIL");
    return true;
}

CpuId TarmacLog::cpu_named(std::string_view name) {
    if (const auto known = cpus_.find(name); known != cpus_.end()) {
        return known->second;
    }
    // The CPUs of two clusters may end in the same number.
    std::uint64_t number =
        whole_number<std::uint64_t>(name.substr(name.find_last_not_of("0123456789") + 1)).value_or(0);
    number = number < recording::most_cpus ? number : 0;
    std::vector<bool> is_taken(2 * recording::most_cpus + 1);
    for (const auto& [other, cpu] : cpus_) {
        is_taken[raw(cpu)] = true;
    }
    while (is_taken[number]) {
        ++number;
    }
    if (cpus_.size() == recording::most_cpus) {
        throw lines_.error(fmt::format("the log has more than {} CPUs, which is the limit", recording::most_cpus));
    }
    return cpus_[std::string(name)] = CpuId{static_cast<std::uint32_t>(number)};
}

}  // namespace tracefab::imports
