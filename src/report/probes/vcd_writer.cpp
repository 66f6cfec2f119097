#include "report/probes/vcd_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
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

constexpr auto digits_of_byte = [] {
    std::array<std::array<char, 8>, 256> all{};
    for (unsigned byte = 0; byte < all.size(); ++byte) {
        for (unsigned bit = 0; bit < 8; ++bit) {
            all[byte][7 - bit] = (byte >> bit & 1U) != 0 ? '1' : '0';
        }
    }
    return all;
}();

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
    variables_.push_back({.bits = bits, .code = identifier_code(variables_.size())});
    file_.write(fmt::format("$var {} {} {} {}{} $end\n", type, bits, variables_.back().code, safe_name(name),
                            bits > 1 ? fmt::format(" [{}:0]", bits - 1) : ""));
    return Signal{variables_.size() - 1};
}

void VcdWriter::end_declarations() {
    file_.write("$enddefinitions $end\n");
}

void VcdWriter::change_number(Variable& variable, std::uint64_t value) {
    variable.number = value;
    begin_change();
    if (variable.bits == 1) {
        unwritten_.push_back(value != 0 ? '1' : '0');
    } else {
        fmt::format_to(fmt::appender(unwritten_), FMT_COMPILE("b{:b} "), value);
    }
    end_change(variable);
}

void VcdWriter::set_bytes(Signal signal, ByteView bytes) {
    Variable& variable = variables_[raw(signal)];
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (variable.text == text) {
        return;
    }
    variable.text = text;
    begin_change();
    append(bytes.empty() ? "b0" : "b");
    std::for_each(bytes.rbegin(), bytes.rend(), [this](std::uint8_t byte) {
        append({digits_of_byte[byte].data(), digits_of_byte[byte].size()});
    });
    unwritten_.push_back(' ');
    end_change(variable);
}

void VcdWriter::change_word(Variable& variable, std::string_view word) {
    variable.text = word;
    begin_change();
    fmt::format_to(fmt::appender(unwritten_), "s{} ", safe_name(word));
    end_change(variable);
}

void VcdWriter::begin_change() {
    if (written_time_ != now_) {
        fmt::format_to(fmt::appender(unwritten_), FMT_COMPILE("#{}\n"), now_.count());
        written_time_ = now_;
    }
}

void VcdWriter::end_change(const Variable& variable) {
    append(variable.code);
    unwritten_.push_back('\n');
    if (unwritten_.size() >= 64 * kibibyte) {
        write_out();
    }
}

void VcdWriter::write_out() {
    file_.write(std::string_view(unwritten_.data(), unwritten_.size()));
    unwritten_.clear();
}

void VcdWriter::close(Time end) {
    now_ = std::max(now_, end);
    begin_change();
    write_out();
    file_.close();
}

}  // namespace tracefab
