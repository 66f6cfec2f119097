// Value change dumps, as in IEEE 1364, with GTKWave's string type.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Declare everything first. It then writes only what changes.
class VcdWriter {
public:
    enum class Signal : std::size_t {};

    explicit VcdWriter(const std::filesystem::path& file);

    void open_scope(std::string_view name);
    void close_scope();
    Signal add_wires(std::string_view name, unsigned bits);
    Signal add_word(std::string_view name);
    void end_declarations();

    /// Times must not go back.
    void move_to(Time time) { now_ = time; }
    void set(Signal signal, std::uint64_t value) {
        if (Variable& variable = variables_[raw(signal)]; variable.number != value) {
            change_number(variable, value);
        }
    }
    /// The lowest byte is first.
    void set_bytes(Signal signal, ByteView bytes);
    void set_word(Signal signal, std::string_view word) {
        if (Variable& variable = variables_[raw(signal)]; variable.text != word) {
            change_word(variable, word);
        }
    }

    std::uint64_t size() const { return file_.position() + unwritten_.size(); }
    /// The last values last until `end`.
    void close(Time end);

private:
    struct Variable {
        std::optional<std::uint64_t> number;  ///< Its value is this or the text, as it was given.
        std::optional<std::string> text;
        unsigned bits = 0;
        std::string code;
    };

    Signal declare(std::string_view type, std::string_view name, unsigned bits);
    void change_number(Variable& variable, std::uint64_t value);
    void change_word(Variable& variable, std::string_view word);
    /// The value goes between these two.
    void begin_change();
    void end_change(const Variable& variable);
    void append(std::string_view text) { unwritten_.append(text.data(), text.data() + text.size()); }
    void write_out();

    FileWriter file_;
    fmt::memory_buffer unwritten_;
    std::vector<Variable> variables_;
    Time now_;
    Time written_time_ = Time::never();
};

}  // namespace tracefab
