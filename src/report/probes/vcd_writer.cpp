#include "report/probes/vcd_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tracefab {
namespace {

/// Blanks end a name, and dots, brackets and dollars have meanings.
std::string safe_name(std::string_view name) {
    std::string safe(name);
    std::ranges::replace_if(
        safe, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
    return safe;
}

std::string identifier_code(std::size_t index) {
    constexpr std::size_t letters = 'z' - 'a' + 1;
    const auto last = static_cast<char>('a' + index % letters);
    return (index < letters ? "" : identifier_code(index / letters)) + last;
}

}  // namespace

VcdWriter::VcdWriter(const std::filesystem::path& file) : file_(file) {
    file_.write("$version tracefab $end\n$timescale 1ps $end\n");
}

void VcdWriter::open_scope(std::string_view name) {
    file_.write(fmt::format("$scope module {} $end\n", safe_name(name)));
}

void VcdWriter::close_scope() {
    file_.write("$upscope $end\n");
}

VcdWriter::Signal VcdWriter::add_wires(std::string_view name, unsigned bits) {
    return declare("wire", name, bits);
}

VcdWriter::Signal VcdWriter::add_word(std::string_view name) {
    return declare("string", name, 1);
}

VcdWriter::Signal VcdWriter::declare(std::string_view type, std::string_view name, unsigned bits) {
    variables_.push_back({identifier_code(variables_.size()), bits});
    file_.write(fmt::format("$var {} {} {} {}{} $end\n", type, bits, variables_.back().code, safe_name(name),
                            bits > 1 ? fmt::format(" [{}:0]", bits - 1) : ""));
    return Signal{variables_.size() - 1};
}

void VcdWriter::end_declarations() {
    file_.write("$enddefinitions $end\n");
}

void VcdWriter::set(Signal signal, std::uint64_t value) {
    change(signal, variables_[raw(signal)].bits == 1 ? std::to_string(value) : fmt::format("b{:b} ", value));
}

void VcdWriter::set_bytes(Signal signal, ByteView bytes) {
    std::string digits;
    for (const std::uint8_t byte : bytes) {
        digits.insert(0, fmt::format("{:08b}", byte));
    }
    change(signal, "b" + (digits.empty() ? "0" : digits) + " ");
}

void VcdWriter::set_word(Signal signal, std::string_view word) {
    change(signal, "s" + safe_name(word) + " ");
}

void VcdWriter::change(Signal signal, std::string value) {
    if (Variable& variable = variables_[raw(signal)]; value != variable.value) {
        write_time();
        file_.write(value + variable.code + "\n");
        variable.value = std::move(value);
    }
}

void VcdWriter::write_time() {
    if (written_time_ != now_) {
        file_.write(fmt::format("#{}\n", now_.count()));
        written_time_ = now_;
    }
}

void VcdWriter::close(Time end) {
    now_ = std::max(now_, end);
    write_time();
    file_.close();
}

}  // namespace tracefab
